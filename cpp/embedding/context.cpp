#include "embedding/context.hpp"

#include <numeric>

namespace zfree::embedding {

namespace {

int span_of(const Network& network, bool learning) {
  const bool alone = network.contexts == std::vector{ContextKind::document};
  return alone && network.layers.size() == 1 ? network.layers[0]->max_span(learning) : 1;
}

}  // namespace

Workspace::Workspace(const Network& network, Writers writers, bool wide, Job& job)
    : network(network),
      learns(writers.count > 0),
      span(wide ? span_of(network, learns) : 1),
      words(network.words, writers),
      job_(job) {
  for (Batch& batch : batches_) {
    batch.gradient_width = network.width();  // inference changes only the document's vector
    batch.lookahead = span > 1 ? span : together;
  }
  for (const auto& layer : network.layers) {
    losses_.push_back(layer->make_loss(writers, span));
    floats_per_step_ += (layer->rows_per_step + network.window.radius) * network.hidden_width();
  }
}

void Workspace::restart(uint64_t seed) {
  random_ = Random(seed);
  for (const auto& loss : losses_) loss->restart(random_.bits());
}

void Workspace::predict(int size) {
  const auto batches = std::span(batches_).first((size + kLanes - 1) / kLanes);
  for (Batch& batch : batches) {
    size -= batch.size = std::min(size, kLanes);
    predictions_ += std::reduce(batch.count, batch.count + batch.size);
  }
  for (const auto& loss : losses_) loss->step(batches);
  if ((floats_since_check_ += floats_per_step_) > 1 << 20) {
    floats_since_check_ = 0;
    job_.advance();
  }
}

int64_t Workspace::draw_radius() {
  const Window& window = network.window;
  return window.shrinks ? window.radius - random_.below(window.radius) : window.radius;
}

TrainingLoss Workspace::finish() {
  words.merge_all();
  TrainingLoss total{0, predictions_};
  for (const auto& loss : losses_) total.sum += loss->finish();
  return total;
}

}  // namespace zfree::embedding
