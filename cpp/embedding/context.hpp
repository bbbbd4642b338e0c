// The first half of a step: make each lane's hidden vector, and take its gradient back.
#pragma once

#include "embedding/lane.hpp"
#include "embedding/working_rows.hpp"

namespace zfree::embedding {

// What one thread's contexts work with.
class Workspace {
 public:
  // With `wide`, a hidden vector may predict several targets in a step.
  Workspace(const Network& network, Writers writers, bool wide, Job& job);

  void restart(uint64_t seed);

  // Puts into a slot the prediction of `span` targets, from `ahead` of the cursor. There are slots
  // for kLanes × `together`.
  void put(unsigned slot, const Queue& queue, int ahead, float rate, const float* hidden,
           float* gradient) {
    Batch& batch = batches_[slot / kLanes];
    const int lane = slot % kLanes;
    batch.hidden[lane] = hidden;
    batch.gradient[lane] = gradient;
    batch.targets[lane] = &queue.ids[queue.position + ahead];
    batch.count[lane] = std::min<int64_t>(span, queue.left() - ahead);
    batch.rate[lane] = rate;
  }

  // Runs a step of every loss on the first `size` slots.
  void predict(int size);

  // One radius serves all lanes of a step, which keeps their loops' lengths predictable.
  int64_t draw_radius();

  TrainingLoss finish();

  const Network& network;
  const bool learns;
  const int span;  // targets a slot; above 1 only where h is the same at all positions
  const int stride = std::max(span, kStride);
  // Positions of a text that may go into one step. With frozen weights their sharing of noise costs
  // nothing, and it gives a lone text enough work to fill the processor.
  const int together = learns ? 1 : kStride;
  WorkingRows words;

 private:
  Job& job_;
  Random random_;
  Batch batches_[kStride];
  std::vector<std::unique_ptr<Loss>> losses_;
  int64_t predictions_ = 0, floats_per_step_ = 0, floats_since_check_ = 0;
};

// Room for hidden vectors, each beside its gradient. Two matrices could lie a whole number of pages
// apart, and a load from one would then wait for a store to the other.
class Slots {
 public:
  Slots(int count, int64_t width) : rows_(2 * count, width) {}
  float* hidden(int slot) const { return rows_[2 * slot]; }
  float* gradient(int slot) const { return rows_[2 * slot + 1]; }

 private:
  Scratch rows_;
};

// Predicts the stride of words at each lane's cursor, as far as they go. It must call `predict`
// equally often whatever the lanes hold, so that a text's noise words do not depend on its
// neighbours.
class Context {
 public:
  virtual ~Context() = default;
  virtual void step(std::span<Lane> lanes) = 0;
};

std::unique_ptr<Context> document_context(Workspace& workspace);
std::unique_ptr<Context> pooled_context(Workspace& workspace, bool mean);
std::unique_ptr<Context> concatenated_context(Workspace& workspace);
std::unique_ptr<Context> skipgram_context(Workspace& workspace);

// The lanes' vectors alone predict the next stride of targets of one of their queues.
inline void predict_from_vectors(Workspace& workspace, std::span<Lane> lanes, Queue Lane::* queue) {
  for (int ahead = 0; ahead < workspace.stride; ahead += workspace.span) {
    int size = 0;
    for (const Lane& lane : lanes) {
      if (lane.vector && (lane.*queue).left() > ahead) {
        workspace.put(size++, lane.*queue, ahead, lane.rate, lane.vector, lane.vector);
      }
    }
    workspace.predict(size);
  }
}

}  // namespace zfree::embedding
