// M and r, from the distinct moments that they are made of.
//
// Every derivative of a statistic is a sparse combination of a program's outputs, so each entry of
// M and r is a combination of moments Σ_rows w·f·g of three outputs. Most coincide: degree 4 in 6
// variables has 21,945 entries in M and 3,570 in the Gram matrix of its outputs, but 924 moments.
// The plan finds the distinct ones and covers them with tiles, whose sums stay in registers while
// a block of rows goes by. With no structure, the tiles cover a triangle, as in BLAS's syrk.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "score/program.hpp"

namespace zfree::score {

// Names an output that is a product of powers, so that the key of a product is the sum of keys.
using Key = __uint128_t;

// One term of a statistic's derivative: coefficient × output.
struct Entry {
  int32_t statistic, output;
  double coefficient;
  bool operator==(const Entry&) const = default;
};

// scale × Σ_rows weight × (left rightᵀ + right leftᵀ)/2, a part of M. With no left, it is
// scale × Σ_rows weight × right, a part of r. Entries are in order of statistic.
struct Product {
  int32_t weight;
  double scale;
  std::vector<Entry> left, right;
};

class MomentPlan {
 public:
  // Output 0 is the constant 1. Tiles are fullest when monomials are in colexicographic order.
  MomentPlan(Program program, std::span<const Key> keys, std::vector<Product> products,
             int64_t statistics, Job& job);

  const Program& program() const { return program_; }
  int64_t statistics() const { return statistics_; }
  int64_t distinct() const { return std::ssize(places_); }
  int64_t size() const { return size_; }  // of `moments`: tiles repeat a few

  // Adds the rows' moments, with the same bits for any number of threads. `weights` may be empty.
  // Returns whether any value was raised to the floor.
  bool add_moments(const Points& points, std::span<const double> weights, double floor,
                   std::span<double> moments, Job& job) const;

  // M and r must start at zero. M may have no rows, if only r is wanted.
  void assemble(std::span<const double> moments, Rows<double> M, std::span<double> r,
                Job& job) const;

  // out[k][i] is entry k of M(x) θ + r(x), where x is row i.
  void residuals(const Points& points, std::span<const double> theta, double floor,
                 Rows<double> out, Job& job) const;

  static const int kTileLefts;

 private:
  // A product, with each entry's output replaced by its index in a table of moments.
  struct Grid {
    Product product;
    bool square;  // left and right are the same
    int64_t width;
    std::vector<int32_t> moments;
  };

  // A few left outputs against many right ones: a row of tiles. Its sums are laid out by right.
  struct Strip {
    int32_t weight, panel;
    std::vector<int32_t> lefts, rights;
    int64_t place;
  };

  class KeyTable;
  void cover(Product product, std::span<const Key> keys, KeyTable& known, Job& job);
  void add_block(const Block& block, const double* weights, std::span<const char> upcoming,
                 double* sums, Job& job) const;

  Program program_;
  int64_t statistics_, size_ = 0;
  std::vector<Product> products_;
  std::vector<Grid> grids_;
  std::vector<Strip> strips_;
  std::vector<int64_t> places_;  // of each distinct moment
};

}  // namespace zfree::score
