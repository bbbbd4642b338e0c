// Skip-gram: each word of the window, alone, predicts the target. It has no part in inference.
#include "embedding/context.hpp"
#include "embedding/simd.hpp"

namespace zfree::embedding {
namespace {

class Skipgram : public Context {
 public:
  explicit Skipgram(Workspace& workspace)
      : workspace_(workspace), gradient_(kLanes, workspace.network.width()) {}

  void step(std::span<Lane> lanes) override {
    if (!workspace_.learns) return;
    int64_t longest = 0;
    for (const Lane& lane : lanes) longest = std::max(longest, lane.words.length);
    for (int ahead = 0; ahead < kStride; ++ahead) {
      const int64_t radius = std::min(workspace_.draw_radius(), longest);
      const int64_t last = workspace_.network.window.two_sided ? radius : -1;
      for (int64_t distance = -radius; distance <= last; ++distance) {
        if (distance != 0) predict_from(lanes, ahead, distance);
      }
    }
  }

 private:
  // A word descends in place, unless its row has a rate of its own.
  void predict_from(std::span<Lane> lanes, int ahead, int64_t distance) {
    WorkingRows& rows = workspace_.words;
    const bool in_place = workspace_.network.words.rates.empty();
    WordId inputs[kLanes];
    int size = 0;
    for (const Lane& lane : lanes) {
      const Queue& words = lane.words;
      const int64_t at = words.position + ahead + distance;
      if (words.left() <= ahead || at < 0 || at >= words.length) continue;
      float* row = rows[inputs[size] = words.ids[at]];
      prefetch_row(rows[words.ids[at + 1]], rows.width());
      workspace_.put(size, words, ahead, lane.rate, row, in_place ? row : gradient_[size]);
      ++size;
    }
    workspace_.predict(size);
    for (int slot = 0; !in_place && slot < size; ++slot) {
      add_scaled(rows[inputs[slot]], rows.rate(inputs[slot]), gradient_[slot], rows.width());
      std::memset(gradient_[slot], 0, rows.width() * sizeof(float));
    }
    rows.merge_some();
  }

  Workspace& workspace_;
  const Scratch gradient_;
};

}  // namespace

std::unique_ptr<Context> skipgram_context(Workspace& workspace) {
  return std::make_unique<Skipgram>(workspace);
}

}  // namespace zfree::embedding
