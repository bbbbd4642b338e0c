#pragma once

#include <numeric>
#include <stdexcept>
#include <vector>

#include "common/prefetch.hpp"
#include "common/random.hpp"
#include "embedding/weights.hpp"

namespace zfree::embedding {

// Draws words in proportion to their weights, in constant time (Walker's alias method).
class AliasTable {
 public:
  explicit AliasTable(std::span<const double> weights) : cells_(weights.size()) {
    const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / weights.size();
    std::vector<double> fill(weights.size());
    std::vector<WordId> low, high;
    for (WordId word = 0; word < weights.size(); ++word) {
      fill[word] = weights[word] / mean;
      if (!(fill[word] >= 0)) throw std::invalid_argument("noise weights must be positive");
      cells_[word] = {0, word};
      (fill[word] < 1 ? low : high).push_back(word);
    }
    while (!low.empty() && !high.empty()) {
      const WordId word = low.back(), donor = high.back();
      low.pop_back();
      cells_[word] = {static_cast<uint32_t>(fill[word] * 0x1p32), donor};
      fill[donor] = (fill[donor] + fill[word]) - 1;
      if (fill[donor] < 1) high.pop_back(), low.push_back(donor);
    }
  }

  // A draw in two halves, so that its cell can be fetched in between.
  uint64_t begin_draw(Random& random) const {
    const uint64_t bits = random.bits();
    prefetch(&cells_[cell_of(bits)]);
    return bits;
  }

  WordId end_draw(uint64_t bits) const {
    const WordId word = cell_of(bits), alias = cells_[word].alias;
    const WordId stays = -WordId{static_cast<uint32_t>(bits) < cells_[word].threshold};
    return alias ^ ((word ^ alias) & stays);  // a branch here would be a coin toss
  }

 private:
  struct Cell {
    uint32_t threshold;
    WordId alias;
  };

  WordId cell_of(uint64_t bits) const { return ((bits >> 32) * cells_.size()) >> 32; }

  std::vector<Cell> cells_;
};

}  // namespace zfree::embedding
