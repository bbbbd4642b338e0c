#pragma once

#include <cstdint>
#include <span>

#include "common/rows.hpp"

namespace zfree::embedding {

using WordId = uint32_t;

// Rows are padded with zeros to a multiple of this many floats: one cache line.
inline constexpr int kRowMultiple = 16;

// A matrix that training changes, with its most used rows first.
struct Weights {
  Rows<float> rows;
  std::span<const float> rates;  // a factor on each row's learning rate; empty for all ones

  float rate(WordId row) const { return rates.empty() ? 1.0f : rates[row]; }
};

// The threads that change the weights in one call. With none, the weights are frozen.
struct Writers {
  int count = 0;
  int64_t tokens_each = 0;
};

}  // namespace zfree::embedding
