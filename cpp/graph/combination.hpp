#pragma once

#include <bit>
#include <vector>

#include "graph/pack.hpp"

namespace zfree::graph {

// A weighted sum of rows that lie anywhere in memory: the solver's hot loop. The sum stays in
// registers while the rows stream past, so each element costs one load and one multiply-add.
class Combination {
 public:
  explicit Combination(int capacity) : rows_(capacity), factors_(capacity) {}

  // Lists row(i) for each i < count whose factor is not zero. Going through a mask avoids both a
  // branch on each factor and stores whose addresses wait for one, which stall all later loads.
  template <class Row>
  void assign(int count, Row row, const double* factors) {
    const double** rows = rows_.data();
    double* kept = factors_.data();
    for (int first = 0; first < count; first += 64) {
      uint64_t mask = nonzero_mask(factors + first, std::min(64, count - first));
      for (; mask != 0; mask &= mask - 1) {
        const int i = first + std::countr_zero(mask);
        *rows++ = row(i);
        *kept++ = factors[i];
      }
    }
    count_ = kept - factors_.data();
  }

  void add(const double* row, double factor) {
    rows_[count_] = row;
    factors_[count_] = factor;
    count_ += factor != 0;
  }

  void write(double* out, int length) const {
    if (length < kLanes) {
      std::fill_n(out, length, 0.0);
      for (int i = 0; i < count_; ++i) {
        for (int at = 0; at < length; ++at) out[at] += factors_[i] * rows_[i][at];
      }
      return;
    }
    int first = 0;
    for (; length - first > (kMostPacks + 1) * kLanes; first += kMostPacks * kLanes) {
      write_packs<kMostPacks>(out, first, first + (kMostPacks - 1) * kLanes);
    }
    write_rest<kMostPacks + 1>(out, first, length);
  }

 private:
  static constexpr int kMostPacks = 12;

  // The last pack starts at `last`. It may overlap the one before, so that no row is overrun.
  template <int Packs>
  void write_packs(double* out, int first, int last) const {
    Pack sums[Packs] = {};
    const int64_t tail = last - first;
    const auto start = [&](int pack) { return pack + 1 < Packs ? pack * kLanes : tail; };
    for (int i = 0; i < count_; ++i) {
      const double* row = rows_[i] + first;
#pragma GCC unroll 16
      for (int pack = 0; pack < Packs; ++pack) sums[pack] += factors_[i] * load(row + start(pack));
    }
    out += first;
#pragma GCC unroll 16
    for (int pack = 0; pack < Packs; ++pack) store(out + start(pack), sums[pack]);
  }

  template <int Packs>
  void write_rest(double* out, int first, int length) const {
    if constexpr (Packs > 1) {
      if (length - first <= (Packs - 1) * kLanes) return write_rest<Packs - 1>(out, first, length);
    }
    write_packs<Packs>(out, first, length - kLanes);
  }

  std::vector<const double*> rows_;
  std::vector<double> factors_;
  int count_ = 0;
};

}  // namespace zfree::graph
