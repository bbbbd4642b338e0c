// A lane holds one visit to one text: the targets that survived subsampling, and a cursor.
#pragma once

#include <vector>

#include "common/random.hpp"
#include "embedding/network.hpp"

namespace zfree::embedding {

// The positions that a lane moves on by in a step, unless a hidden vector predicts more at once.
inline constexpr int kStride = 4;

struct Queue {
  std::vector<WordId> ids;  // valid ids run on past `length`, so that lanes can look ahead
  int64_t position = 0, length = 0;

  int64_t left() const { return length - position; }
};

struct Lane {
  Queue words, ngrams;
  float* vector = nullptr;  // the document's or tag's; null when only words are trained
  float rate = 0;
  int64_t text = -1, pass = 0;

  bool done() const { return words.left() <= 0 && ngrams.left() <= 0; }
};

// Fills lanes from texts.
class Sampler {
 public:
  Sampler(const Network& network, const Texts& texts, Job& job)
      : network_(network), texts_(texts), job_(job) {}

  // Subsamples lane.text. Passes with one seed are stratified: over many, each token is kept almost
  // exactly as often as its chance says.
  void fill(Lane& lane, uint64_t seed);

 private:
  void append(Lane& lane, std::span<const uint32_t> tokens, size_t overlap, uint64_t seed);

  const Network& network_;
  const Texts& texts_;
  Job& job_;
  std::vector<uint64_t> keys_;
  std::vector<size_t> chunks_;
};

}  // namespace zfree::embedding
