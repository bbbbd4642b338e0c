// Negative sampling: −log σ(h · u_target) − Σ log σ(−h · u_noise).
//
// All the predictions of a step share its noise words. They come from different texts, so each text
// still meets fresh noise at every step.
#include "embedding/losses/alias_table.hpp"
#include "embedding/losses/cosine.hpp"
#include "embedding/losses/logistic.hpp"
#include "embedding/working_rows.hpp"

namespace zfree::embedding {
namespace {

// With four, the vectors trained on IMDB lose 0.6 points of accuracy.
constexpr int kLearningSpan = 2;

struct Layer : OutputLayer {
  Layer(Weights weights, std::span<const double> noise, int negatives, float cosine_scale)
      : OutputLayer(weights, noise.size(), negatives + 1),
        noise(noise),
        negatives(negatives),
        cosine_scale(cosine_scale) {}
  int max_span(bool learning) const override {
    return cosine_scale > 0 ? 1 : learning ? kLearningSpan : kMaxSpan;
  }
  std::unique_ptr<Loss> make_loss(Writers writers, int span) const override;

  const AliasTable noise;
  const int negatives;
  const float cosine_scale;
};

template <bool kLearn, int kSpan>
class NegativeSampling : public Loss {
 public:
  NegativeSampling(const Layer& layer, Writers writers)
      : layer_(layer), rows_(layer.weights, writers) {
    for (LaneValues& rates : own_rates_) std::ranges::fill(rates.of, 1);
  }

  void restart(uint64_t seed) override {
    random_ = Random(seed);
    for (int stage = 0; stage < 2; ++stage) draw_noise();
  }

  void step(std::span<const Batch> batches) override {
    for (int left = layer_.negatives; left > 0; left -= kShared) {
      draw_noise();
      for (const Batch& batch : batches) {
        const bool first = left == layer_.negatives;
        if (first || batches.size() > 1) find_targets(batch);
        first ? step_tile<kSpan>(batch, left) : step_tile<0>(batch, left);
      }
    }
    rows_.merge_some();
  }

  double finish() override {
    rows_.merge_all();
    return loss_.value();
  }

 private:
  void find_targets(const Batch& batch) {
    RowFinder rows = rows_.finder();
    if (!kLearn) rows.copied = 0;  // as it is already, but now the compiler knows
    const int size = batch.size, ahead = batch.lookahead;
    for (int lane = 0; lane < size; ++lane) {
      const WordId* targets = batch.targets[lane];
      for (int j = 0; j < kSpan; ++j) {
        targets_[j][lane] = targets[j];
        tile_.own[lane][j] = rows[targets[j]];
        tile_.next_own[lane][j] = rows[targets[ahead + j]];
      }
    }
    for (int j = 0; kLearn && j < kSpan && !layer_.weights.rates.empty(); ++j) {
      for (int lane = 0; lane < size; ++lane)
        own_rates_[j].of[lane] = rows_.rate(targets_[j][lane]);
    }
  }

  // Draws run two tiles ahead: one to fetch the alias cell, and one to fetch the row.
  void draw_noise() {
    for (int k = 0; k < kShared; ++k) {
      noise_[k] = next_noise_[k];
      tile_.shared[k] = rows_[noise_[k]];
      tile_.shared_rate[k] = rows_.rate(noise_[k]);
      next_noise_[k] = layer_.noise.end_draw(begun_[k]);
      prefetch_row(rows_[next_noise_[k]], rows_.width());
      begun_[k] = layer_.noise.begin_draw(random_);
    }
  }

  // Takes up to kShared of the `wanted` negatives, and kOwn targets.
  template <int kOwn>
  void step_tile(const Batch& batch, int wanted) {
    score<kOwn>(tile_, batch, rows_.width(), values_);
    if (kSpan == 1 && layer_.cosine_scale > 0) {
      const Cosine<kOwn != 0> cosine(tile_, batch, rows_.width(), layer_.cosine_scale, values_);
      turn_scores_into_steps<kOwn>(batch, wanted);
      cosine.shrink(values_, kLearn, own_rates_[0].of);
    } else {
      turn_scores_into_steps<kOwn>(batch, wanted);
    }
    for (int j = 0; kLearn && j < kOwn; ++j) {
      for (int i = 0; i < kLanes; i += kWidth) {
        store(tile_.own_step[j].of + i,
              load(values_[kShared + j].of + i) * load(own_rates_[j].of + i));
      }
    }
    descend<kOwn, kLearn>(tile_, batch, rows_.width(), values_);
  }

  template <int kOwn>
  void turn_scores_into_steps(const Batch& batch, int wanted) {
    for (int first = 0; first < batch.size; first += kWidth) {
      const Floats rates = load(batch.rate + first), one = splat(1);
      const Ints counts = count_from(first) < batch.size ? load<Ints>(batch.count + first) : Ints{};
      Floats surprise[kSpan];  // 1/p of each prediction
      for (Floats& value : surprise) value = one;
      for (int k = 0; k < kShared; ++k) {
        const Logistic noise(load(values_[k].of + first), splat(-1));
        const Ints predictions = k < wanted ? counts : Ints{};
        Floats weight{};
        for (int j = 0; j < kSpan; ++j) {  // a word is not noise for itself
          const Ints live = (predictions > j) &
                            (load<Ints>(targets_[j] + first) != static_cast<int32_t>(noise_[k]));
          weight = live ? weight + rates : weight;
          if (kLearn) surprise[j] *= live ? noise.surprise : one;
        }
        store(values_[k].of + first, weight * noise.step);
      }
      for (int j = 0; j < kOwn; ++j) {
        const Logistic target(load(values_[kShared + j].of + first), one);
        store(values_[kShared + j].of + first, counts > j ? rates * target.step : Floats{});
        surprise[j] *= counts > j ? target.surprise : one;
      }
      for (int j = 0; kLearn && j < kSpan; ++j) loss_.add_log_of(surprise[j]);
    }
  }

  const Layer& layer_;
  WorkingRows rows_;
  Random random_;
  WordId noise_[kShared] = {}, next_noise_[kShared] = {};
  uint64_t begun_[kShared] = {};
  int32_t targets_[kSpan][kLanes] = {};
  Tile tile_{rows_.width()};
  LaneValues values_[kShared + kSpan] = {}, own_rates_[kSpan] = {};
  LogSum loss_;
};

template <bool kLearn, int kSpan>
std::unique_ptr<Loss> make(const Layer& layer, Writers writers) {
  return std::make_unique<NegativeSampling<kLearn, kSpan>>(layer, writers);
}

std::unique_ptr<Loss> Layer::make_loss(Writers writers, int span) const {
  if (writers.count == 0)
    return (span == 1 ? make<false, 1> : make<false, kMaxSpan>)(*this, writers);
  return (span == 1 ? make<true, 1> : make<true, kLearningSpan>)(*this, writers);
}

}  // namespace

std::unique_ptr<OutputLayer> negative_sampling(Weights weights, std::span<const double> noise,
                                               int negatives, float cosine_scale) {
  return std::make_unique<Layer>(weights, noise, negatives, cosine_scale);
}

}  // namespace zfree::embedding
