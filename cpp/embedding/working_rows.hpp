// One thread's view of a matrix that all threads update without locks (Hogwild).
//
// A row that two cores write in turn travels between their caches each time, and word counts are
// so skewed that most updates fall on a few rows. So each thread updates its own copy of the first
// rows, and merges its changes one row at a time. By Zipf's law the rows from 2ᵗ to 2ᵗ⁺¹ are used
// about equally often for each t. These tiers take turns, so every row is merged after a similar
// number of updates, with nothing to count.
#pragma once

#include <cstdlib>
#include <memory>

#include "embedding/weights.hpp"

namespace zfree::embedding {

// Zeroed rows that start on a cache line.
class Scratch {
 public:
  Scratch(int64_t rows, int64_t width);
  float* operator[](int64_t row) const { return data_.get() + row * width_; }

 private:
  std::unique_ptr<float, void (*)(void*)> data_;
  int64_t width_;
};

// Where each row is. Small enough for a hot loop to keep in registers.
struct RowFinder {
  float *copies, *shared;
  int64_t width;
  WordId copied;

  float* operator[](WordId row) const {
    // Arithmetic, as a branch would be mispredicted.
    const auto from = reinterpret_cast<uintptr_t>(shared), to = reinterpret_cast<uintptr_t>(copies);
    return reinterpret_cast<float*>(from + ((to - from) & -uintptr_t{row < copied})) + row * width;
  }
};

class WorkingRows {
 public:
  // With fewer than two writers, there are no copies.
  WorkingRows(const Weights& weights, Writers writers);

  RowFinder finder() const { return {own_[0], weights_.rows.data, width(), copied_}; }
  float* operator[](WordId row) const { return finder()[row]; }
  int64_t width() const { return weights_.rows.columns; }
  float rate(WordId row) const { return weights_.rate(row); }

  // Call once a step.
  void merge_some() {
    if (copied_ > 0) merge_next();
  }
  void merge_all();

 private:
  void merge_next();
  void merge(WordId row);

  Weights weights_;
  WordId copied_;
  int merges_per_step_;
  Scratch own_, last_merged_;
  WordId tier_size_ = 1, round_ = 0, due_ = 0;
};

}  // namespace zfree::embedding
