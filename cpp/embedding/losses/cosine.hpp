// Scores a tile by scale · cos(h, u) in place of h · u.
//
// With s that score, ∂s/∂h = scale · u / (|h||u|) − s · h / |h|², and likewise for u. The first
// term is the dot product's with a smaller step, so the tile applies it. The second shrinks h.
#pragma once

#include "embedding/losses/tile.hpp"

namespace zfree::embedding {

template <int kOwn>  // 0 or 1
class Cosine {
 public:
  // Turns the dot products in `scores` into scaled cosines.
  Cosine(const Tile& tile, const Batch& batch, int64_t width, float scale, LaneValues* scores)
      : tile_(tile),
        batch_(batch),
        width_(width),
        shared_(inverse_lengths(kShared, [&](int k) { return tile.shared[k]; })),
        hidden_(inverse_lengths(batch.size, [&](int i) { return batch.hidden[i]; })),
        own_(inverse_lengths(kOwn * batch.size, [&](int i) { return tile.own[i][0]; })) {
    for (int first = 0; first < batch.size; first += kWidth) {
      for (int k = 0; k < kRows; ++k) {
        const Floats row = k < kShared ? splat(shared_.of[k]) : load(own_.of + first);
        const Floats factor = scale * load(hidden_.of + first) * row;
        store(factors_[k].of + first, factor);
        store(scores[k].of + first, load(scores[k].of + first) * factor);
      }
    }
    std::copy_n(scores, kRows, cosines_);
  }

  // Applies the second terms, and rescales `steps` for the first.
  void shrink(LaneValues* steps, bool learn, const float* own_rates) const {
    LaneValues hidden_pull, own_pull;
    Floats shared_pulls[kShared] = {};
    for (int first = 0; first < batch_.size; first += kWidth) {
      Floats total{};
      for (int k = 0; k < kRows; ++k) {
        const Floats step = load(steps[k].of + first), pull = step * load(cosines_[k].of + first);
        total += pull;
        k < kShared ? void(shared_pulls[k] += pull) : store(own_pull.of + first, pull);
        store(steps[k].of + first, step * load(factors_[k].of + first));
      }
      store(hidden_pull.of + first, total);
    }
    for (int i = 0; i < batch_.size; ++i) {
      pull_back(batch_.gradient[i], hidden_pull.of[i], batch_.hidden[i], hidden_.of[i]);
      if (kOwn && learn)
        pull_back(tile_.own[i][0], own_pull.of[i] * own_rates[i], tile_.own[i][0], own_.of[i]);
    }
    for (int k = 0; learn && k < kShared; ++k) {
      const float pull = totals(shared_pulls + k, 1)[0] * tile_.shared_rate[k];
      pull_back(tile_.shared[k], pull, tile_.shared[k], shared_.of[k]);
    }
  }

 private:
  static constexpr int kRows = kShared + kOwn;

  template <class RowAt>
  LaneValues inverse_lengths(int count, RowAt row_at) const {
    Floats parts[kLanes];
    for (int i = 0; i < count; ++i) parts[i] = products(row_at(i), row_at(i), width_);
    LaneValues values{};
    for (int i = 0; i < count; i += kWidth) store(values.of + i, totals(parts + i, count - i));
    for (float& value : values.of) value = 1 / std::sqrt(value + 1e-12f);
    return values;
  }

  void pull_back(float* to, float pull, const float* row, float inverse) const {
    add_scaled(to, -pull * inverse * inverse, row, width_);
  }

  const Tile& tile_;
  const Batch& batch_;
  const int64_t width_;
  const LaneValues shared_, hidden_, own_;  // inverse lengths
  LaneValues factors_[kRows], cosines_[kRows];
};

}  // namespace zfree::embedding
