#include <mutex>

#include "embedding/lockstep.hpp"
#include "embedding/simd.hpp"

namespace zfree::embedding {
namespace {

// Less than this is not worth a thread, with its copies of the hot rows.
constexpr int64_t kTokensPerThread = 8192;

// Hands out the visits in order. Threads claim short texts in runs, so as not to queue here.
class Dealer {
 public:
  Dealer(const Texts& texts, const Visits& visits, std::atomic<int64_t>& unclaimed, Job& job)
      : texts_(texts),
        visits_(visits),
        unclaimed_(unclaimed),
        job_(job),
        run_(1 + std::min<int64_t>(8192, texts.tokens.size() / (64 * job.threads())) *
                     texts.size() / (std::ssize(texts.tokens) + texts.size() + 1)) {}

  // The next visit, or −1.
  int64_t next() {
    const int64_t total = std::ssize(visits_.texts);
    if (next_ == end_) {
      next_ = std::min(unclaimed_.fetch_add(run_), total);
      end_ = std::min(next_ + run_, total);
      if (next_ == end_) return -1;
      job_.advance(end_ - next_);
    }
    if (next_ + 8 < total) prefetch(&texts_.offsets[visits_.texts[next_ + 8]]);
    if (next_ + 2 < total) fetch(next_ + 2);
    if (next_ + 1 < total) fetch_words(next_ + 1);
    return next_++;
  }

  float* vector_of(int64_t visit) const {
    const int64_t row = visits_.rows[visit], documents = visits_.documents.rows;
    if (row < 0) return nullptr;
    return row < documents ? visits_.documents[row] : visits_.tags[row - documents];
  }

 private:
  void fetch(int64_t visit) const {
    const auto tokens = texts_[visits_.texts[visit]];
    for (size_t i = 0; i < std::min<size_t>(tokens.size(), 512); i += 16) {
      prefetch(&tokens[i]);
    }
    if (const float* vector = vector_of(visit)) prefetch_row(vector, visits_.documents.columns);
  }

  // A visit later, when the tokens have come, asks for their entries in the lexicon.
  void fetch_words(int64_t visit) const {
    const auto tokens = texts_[visits_.texts[visit]];
    const std::span<const Target> lexicon = texts_.lexicon;
    for (uint32_t token : tokens.first(std::min<size_t>(tokens.size(), 512))) {
      if (token < lexicon.size()) prefetch(&lexicon[token]);
    }
  }

  const Texts& texts_;
  const Visits& visits_;
  std::atomic<int64_t>& unclaimed_;
  Job& job_;
  const int64_t run_;
  int64_t next_ = 0, end_ = 0;
};

}  // namespace

TrainingLoss train(const Network& network, const Texts& texts, const Visits& visits,
                   Schedule schedule, uint64_t seed, bool wide, Job& job) {
  const int64_t total = std::ssize(visits.texts);
  const int64_t tokens = 1.0 * texts.tokens.size() * total / std::max<int64_t>(texts.size(), 1);
  const int threads = std::min<int64_t>({job.threads(), total, 1 + tokens / kTokensPerThread});
  std::atomic<int64_t> unclaimed{0};
  std::mutex mutex;
  TrainingLoss loss;
  job.run(threads, [&](int worker) {
    Dealer dealer(texts, visits, unclaimed, job);
    Sampler sampler(network, texts, job);
    Lockstep lockstep(network, {threads, tokens / threads}, wide, job);
    lockstep.workspace.restart(mix(seed, total + worker));
    lockstep.run(kLanes, [&](Lane& lane) {
      const int64_t visit = dealer.next();
      if (visit < 0) return false;
      lane.text = visits.texts[visit];
      lane.vector = dealer.vector_of(visit);
      lane.rate = schedule.at(visit, total);
      sampler.fill(lane, mix(seed, visit));
      return true;
    });
    const std::lock_guard lock(mutex);
    const TrainingLoss own = lockstep.workspace.finish();
    loss.sum += own.sum;
    loss.predictions += own.predictions;
  });
  return loss;
}

}  // namespace zfree::embedding
