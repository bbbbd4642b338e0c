// The one loop of training and inference: up to kLanes texts advance together.
#pragma once

#include "embedding/context.hpp"

namespace zfree::embedding {

class Lockstep {
 public:
  Lockstep(const Network& network, Writers writers, bool wide, Job& job)
      : workspace(network, writers, wide, job) {
    for (ContextKind kind : network.contexts) contexts_.push_back(make_context(kind));
  }

  // Runs the first `active` lanes. refill(lane) gives a finished lane its next visit, or returns
  // false to retire it.
  template <class Refill>
  void run(size_t active, Refill refill) {
    for (;;) {
      int64_t positions = INT64_MAX;  // until some lane finishes
      for (size_t i = 0; i < active;) {
        if (!lanes[i].done()) {
          positions = std::min(positions, positions_left(lanes[i++]));
        } else if (!refill(lanes[i])) {
          std::swap(lanes[i], lanes[--active]);
        }
      }
      if (active == 0) return;
      for (; positions > 0; positions -= workspace.stride) step({lanes, active});
    }
  }

  Workspace workspace;
  Lane lanes[kLanes];

 private:
  std::unique_ptr<Context> make_context(ContextKind kind) {
    switch (kind) {
      case ContextKind::document:
        return document_context(workspace);
      case ContextKind::mean:
      case ContextKind::sum:
        return pooled_context(workspace, kind == ContextKind::mean);
      case ContextKind::concatenation:
        return concatenated_context(workspace);
      case ContextKind::skipgram:
        return skipgram_context(workspace);
    }
    throw std::invalid_argument("unknown context");
  }

  // A step takes one stride of words, and one of n-grams for each order above 1.
  void step(std::span<Lane> active) {
    for (const auto& context : contexts_) context->step(active);
    for (Lane& lane : active) lane.words.position += workspace.stride;
    for (int order = 2; order <= workspace.network.ngram_order; ++order) {
      predict_from_vectors(workspace, active, &Lane::ngrams);
      for (Lane& lane : active) lane.ngrams.position += workspace.stride;
    }
  }

  static int64_t positions_left(const Lane& lane) {
    return std::max(lane.words.left(), (lane.ngrams.left() + 1) / 2);
  }

  std::vector<std::unique_ptr<Context>> contexts_;
};

}  // namespace zfree::embedding
