// The second half of a step: score hidden vectors against their targets, and descend.
#pragma once

#include <memory>

#include "embedding/weights.hpp"

namespace zfree::embedding {

// Texts that one thread works on in lockstep.
inline constexpr int kLanes = 16;

// The most targets that one hidden vector predicts in a step.
inline constexpr int kMaxSpan = 8;

// A hidden vector from each of up to kLanes texts, and the targets that it predicts.
struct Batch {
  int size = 0;
  int64_t gradient_width = 0;  // a frozen layer may skip the floats beyond these
  int lookahead = 1;           // the next step's targets are this far on
  const float* hidden[kLanes] = {};
  float* gradient[kLanes] = {};  // −rate · ∂loss/∂hidden is added here; may be `hidden` itself
  const WordId* targets[kLanes] = {};  // 3 · kMaxSpan can be read
  int32_t count[kLanes] = {};          // how many of them to predict: 1 … span
  float rate[kLanes] = {};
};

// One thread's state for one output layer. When the layer is frozen, what a lane receives depends
// only on that lane and on the steps taken since `restart`, to the bit.
class Loss {
 public:
  virtual ~Loss() = default;
  virtual void restart(uint64_t /*seed*/) {}
  virtual void step(std::span<const Batch> batches) = 0;
  // Hands over the last changes to the weights, and returns the sum of −log p over all steps.
  virtual double finish() = 0;
};

// Output weights U and the tables that go with them, shared by all threads.
class OutputLayer {
 public:
  OutputLayer(Weights weights, int64_t targets, int64_t rows_per_step)
      : weights(weights), targets(targets), rows_per_step(rows_per_step) {}
  virtual ~OutputLayer() = default;

  // The most targets that a step can take from one hidden vector.
  virtual int max_span(bool /*learning*/) const { return 1; }

  // The span is 1 or the most.
  virtual std::unique_ptr<Loss> make_loss(Writers writers, int span) const = 0;

  const Weights weights;
  const int64_t targets;
  const int64_t rows_per_step;  // roughly
};

// With `cosine_scale` > 0 a score is that times cos(h, u), else h · u.
std::unique_ptr<OutputLayer> negative_sampling(Weights weights, std::span<const double> noise,
                                               int negatives, float cosine_scale);

// A link is 2 · parent + branch, and the root's is −1. Node i has row i of the weights.
std::unique_ptr<OutputLayer> hierarchical_softmax(Weights weights,
                                                  std::span<const int64_t> leaf_links,
                                                  std::span<const int64_t> node_links);

std::unique_ptr<OutputLayer> exact_softmax(Weights weights, std::span<float> bias);

}  // namespace zfree::embedding
