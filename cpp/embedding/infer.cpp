// Texts of like length start together, and every group replays one stream of random numbers. So
// lanes share their noise words, and yet a text's noise depends only on its own step count.
#include <numeric>

#include "embedding/lockstep.hpp"

namespace zfree::embedding {

void infer(const Network& network, const Texts& texts, Rows<float> vectors, int64_t passes,
           Schedule schedule, uint64_t seed, Job& job) {
  constexpr int64_t kSortedTogether = 64 * kLanes;  // few enough to be near in memory
  const int64_t total = texts.size();
  std::vector<int64_t> order(total);
  std::iota(order.begin(), order.end(), 0);
  const int64_t group = std::clamp<int64_t>((total - 1) / job.threads() + 1, 1, kLanes);
  for (int64_t first = 0; first < total; first += kSortedTogether) {
    std::sort(&order[first], order.data() + std::min(first + kSortedTogether, total),
              [&](int64_t a, int64_t b) { return texts[a].size() > texts[b].size(); });
    job.advance();
  }

  std::atomic<int64_t> unclaimed{0};
  job.run((total + group - 1) / group, [&](int) {
    Sampler sampler(network, texts, job);
    Lockstep lockstep(network, Writers{}, /*wide=*/true, job);
    for (int64_t first; (first = unclaimed.fetch_add(group)) < total;) {
      const int64_t size = std::min(group, total - first);
      for (int64_t i = 0; i < size; ++i) {
        Lane& lane = lockstep.lanes[i];
        lane.text = order[first + i], lane.vector = vectors[lane.text], lane.pass = -1;
      }
      lockstep.workspace.restart(seed);
      lockstep.run(size, [&](Lane& lane) {
        if (++lane.pass == passes) return false;
        lane.rate = schedule.at(lane.pass, passes);
        sampler.fill(lane, mix(seed, 0));
        return !lane.done();  // it has no known word
      });
      job.advance(size);
    }
  });
}

}  // namespace zfree::embedding
