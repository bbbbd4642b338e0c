// PV-DM and CBOW: h is the mean or the sum of n inputs, the document's vector and the window's
// words.
//
// As in word2vec, each input of a mean gets h's whole gradient, which is n times its true one, and
// each input of a sum gets 1/n of it.
//
// The windows of neighbouring positions overlap. So a step slides one running sum over kStride
// positions to make their hidden vectors, and another to hand their gradients back.
#include "embedding/context.hpp"
#include "embedding/simd.hpp"

namespace zfree::embedding {
namespace {

class Pooled : public Context {
 public:
  Pooled(Workspace& workspace, bool mean)
      : workspace_(workspace),
        window_(workspace.network.window),
        mean_(mean),
        width_(workspace.network.width()),
        slots_(kLanes * kStride, width_),
        nothing_(1, width_),
        inputs_(kLanes * (2 * window_.radius + kStride)) {}

  void step(std::span<Lane> lanes) override {
    const int64_t radius = workspace_.draw_radius();
    Input* free = inputs_.data();
    for (size_t i = 0; i < lanes.size(); ++i) free = find_inputs(lanes[i], radius, pools_[i], free);
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i].words.left() <= 0) continue;
      for_each_strip<7>(width_, [&]<int N>(int64_t offset) { gather<N>(i, offset); });
    }
    for (int t = 0, size = 0; t < kStride; ++t) {
      for (size_t i = 0; i < lanes.size(); ++i) {
        const int row = t * kLanes + i;
        if (pools_[i].shares[t] == 0) continue;
        workspace_.put(size++, lanes[i].words, t, lanes[i].rate, slots_.hidden(row),
                       slots_.gradient(row));
      }
      if ((t + 1) % workspace_.together > 0) continue;
      workspace_.predict(std::exchange(size, 0));
      workspace_.words.merge_some();
    }
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i].words.left() <= 0) continue;
      for_each_strip<7>(width_, [&]<int N>(int64_t offset) { scatter<N>(i, offset); });
    }
  }

 private:
  struct Input {
    float* row;  // zeros, beyond the ends of the text
    float rate;
  };

  // Position t has the window words[t … t + reach], without its target, words[t + before].
  struct Pool {
    Input vector;
    const Input* words;
    int64_t before, reach;
    float shares[kStride];       // 1/n, or 0 for a position with no target or no input
    const float* next[kStride];  // the rows that will enter the window in the next step
  };

  Input* find_inputs(const Lane& lane, int64_t radius, Pool& pool, Input* free) const {
    const RowFinder rows = workspace_.words.finder();
    const Weights weights = workspace_.network.words;
    const Input none = {nothing_[0], 0};
    const WordId* words = lane.words.ids.data();
    const int64_t at = lane.words.position, length = lane.words.length;
    const int64_t before = std::min(radius, length), after = window_.two_sided ? before : 0;
    pool.vector = lane.vector ? Input{lane.vector, 1} : none;
    pool.words = free, pool.before = before, pool.reach = before + after;
    for (int64_t j = at - before; j < at + kStride + after; ++j) {
      *free++ = j >= 0 && j < length ? Input{rows[words[j]], weights.rate(words[j])} : none;
    }
    const int64_t entering = at + kStride + window_.after();
    for (int t = 0; t < kStride; ++t) {
      const int64_t n = (lane.vector != nullptr) + std::min(before, at + t) +
                        std::min(after, length - 1 - at - t);
      pool.shares[t] = at + t < length && n > 0 ? 1.0f / n : 0;
      pool.next[t] = rows[words[std::min(entering + t, length)]];
    }
    return free;
  }

  template <int N>
  void gather(int lane, int64_t offset) const {
    const Pool& pool = pools_[lane];
    const Input *words = pool.words, *last = words + pool.reach, *targets = words + pool.before;
    Strip<N> sum(pool.vector.row + offset);
    for (const Input* word = words; word < last; ++word) sum.add(Strip<N>(word->row + offset));
    for (int t = 0; t < kStride; ++t) {
      const float* target = in_register(targets[t].row + offset);
      float* hidden = in_register(slots_.hidden(t * kLanes + lane) + offset);
      const float *leaving = words[t].row + offset, scale = mean_ ? pool.shares[t] : 1;
      Strip<N>().store_at(slots_.gradient(t * kLanes + lane) + offset);
      prefetch_row(in_register(pool.next[t] + offset), N * kWidth);
      sum.add(Strip<N>(last[t].row + offset));
      for (int n = 0; n < N; ++n)
        store(hidden + n * kWidth, scale * (sum.of[n] - load(target + n * kWidth)));
      if (t + 1 < kStride) sum.subtract(Strip<N>(leaving));
    }
  }

  template <int N>
  void scatter(int lane, int64_t offset) const {
    const Pool& pool = pools_[lane];
    const float* const gradients = slots_.gradient(lane) + offset;
    const int64_t apart = slots_.gradient(kLanes) - slots_.gradient(0), before = pool.before,
                  reach = pool.reach;
    const bool mean = mean_;
    const auto take = [&](Strip<N>& sum, float sign, int64_t t) {
      if (t >= 0 && t < kStride)
        sum.add(mean ? sign : sign * pool.shares[t], Strip<N>(gradients + t * apart));
    };
    Strip<N> total;
    for (int t = 0; t < kStride; ++t) take(total, 1, t);
    total.add_to(pool.vector.row + offset, pool.vector.rate);
    if (!workspace_.learns) return;

    Strip<N> sum;  // of the positions whose windows hold word j
    const Input* const words = pool.words;
    for (int64_t j = 0; j < reach + kStride; ++j) {
      const Input word = words[j];
      take(sum, 1, j), take(sum, -1, j - before);
      sum.add_to(word.row + offset, word.rate);
      take(sum, 1, j - before), take(sum, -1, j - reach);
    }
  }

  Workspace& workspace_;
  const Window window_;
  const bool mean_;
  const int64_t width_;
  const Slots slots_;
  const Scratch nothing_;
  std::vector<Input> inputs_;
  Pool pools_[kLanes];
};

}  // namespace

std::unique_ptr<Context> pooled_context(Workspace& workspace, bool mean) {
  return std::make_unique<Pooled>(workspace, mean);
}

}  // namespace zfree::embedding
