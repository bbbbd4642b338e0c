// The exact softmax of y = b + U·h, as two matrix products in tiles of kShared rows.
#include <algorithm>
#include <vector>

#include "embedding/losses/tile.hpp"

namespace zfree::embedding {
namespace {

struct Layer : OutputLayer {
  Layer(Weights weights, std::span<float> bias)
      : OutputLayer(weights, bias.size(), bias.size()), bias(bias) {}
  std::unique_ptr<Loss> make_loss(Writers writers, int span) const override;

  const std::span<float> bias;
};

template <bool kLearn>
class ExactSoftmax : public Loss {
 public:
  explicit ExactSoftmax(const Layer& layer) : layer_(layer), values_(layer.targets + kShared) {}

  void step(std::span<const Batch> batches) override {
    for (const Batch& batch : batches) step_batch(batch);
  }

  double finish() override { return loss_; }

 private:
  void step_batch(const Batch& batch) {
    const int64_t width = layer_.weights.rows.columns, targets = layer_.targets;
    for (int64_t row = 0; row < targets; row += kShared) {
      score<0>(tile_at(row), batch, width, &values_[row]);
    }
    for (int first = 0; first < batch.size; first += kWidth) turn_scores_into_steps(batch, first);
    for (int lane = 0; lane < kLanes; ++lane) live_.of[lane] = lane < batch.size;
    std::fill(values_.begin() + targets, values_.end(), LaneValues{});
    for (int64_t row = 0; row < targets; row += kShared) {
      descend<0, kLearn>(tile_at(row), batch, width, &values_[row]);
    }
    for (int64_t row = 0; kLearn && row < targets; ++row) {
      layer_.bias[row] += layer_.weights.rate(row) * dot(values_[row].of, live_.of, kLanes);
    }
  }

  // The last tile repeats the last row, with steps of zero.
  const Tile& tile_at(int64_t first) {
    for (int k = 0; k < kShared; ++k) {
      const int64_t row = std::min(first + k, layer_.targets - 1);
      tile_.shared[k] = layer_.weights.rows[row];
      tile_.shared_rate[k] = layer_.weights.rate(row);
    }
    return tile_;
  }

  // rate · (1[row is the target] − p), for kWidth lanes.
  void turn_scores_into_steps(const Batch& batch, int first) {
    const int64_t targets = layer_.targets;
    const auto at = [&](int64_t row) { return values_[row].of + first; };
    Floats highest = splat(-INFINITY), total{};
    for (int64_t row = 0; row < targets; ++row) {
      const Floats y = load(at(row)) + layer_.bias[row];
      store(at(row), y);
      highest = y > highest ? y : highest;
    }
    for (int64_t row = 0; row < targets; ++row) {
      const Floats weight = bounded_exp(load(at(row)) - highest);
      store(at(row), weight);
      total += weight;
    }
    const int end = std::min(first + kWidth, batch.size);
    for (int lane = first; kLearn && lane < end; ++lane) {
      loss_ -= std::log(values_[*batch.targets[lane]].of[lane] / total[lane - first]);
    }
    const Floats scale = -load(batch.rate + first) / total;
    for (int64_t row = 0; row < targets; ++row) store(at(row), scale * load(at(row)));
    for (int lane = first; lane < end; ++lane) {
      values_[*batch.targets[lane]].of[lane] += batch.rate[lane];
    }
  }

  const Layer& layer_;
  Tile tile_{layer_.weights.rows.columns};
  std::vector<LaneValues> values_;
  LaneValues live_ = {};
  double loss_ = 0;
};

std::unique_ptr<Loss> Layer::make_loss(Writers writers, int) const {
  if (writers.count == 0) return std::make_unique<ExactSoftmax<false>>(*this);
  return std::make_unique<ExactSoftmax<true>>(*this);
}

}  // namespace

std::unique_ptr<OutputLayer> exact_softmax(Weights weights, std::span<float> bias) {
  return std::make_unique<Layer>(weights, bias);
}

}  // namespace zfree::embedding
