#pragma once

#include <array>
#include <vector>

#include "graph/combination.hpp"
#include "graph/problem.hpp"

namespace zfree::graph {

// The part of M that belongs to one node, restricted to the entries of β that are in play.
//
// With d such entries among m, a product costs d·m from the columns of Γ, but d² from a packed copy
// of the d × d corner. So the corner is kept, and extended as entries join, unless it is too large
// to be worth its memory.
class Block {
 public:
  using Borders = std::array<double, kMaxBorders>;

  struct Entry {
    int row;                                    // among the node's rows of K
    int column;                                 // of K
    std::array<const double*, kMaxWidth> gram;  // its column of Γ, a piece for each row
  };

  struct alignas(64) Scratch {
    explicit Scratch(const Problem& problem)
        : combination(problem.feature_count() * problem.width + kMaxBorders + 3),
          rows(problem.feature_count() * problem.width),
          beta(whole_packs(rows.size())) {}
    Combination combination;
    Doubles rows;
    Doubles beta;
  };

  Block(const Problem& problem, int node) : problem_(problem), node_(node) {}

  int size() const { return static_cast<int>(entries_.size()); }
  double product_cost() const;

  // Puts an entry in play. Its value is found at `parameter` in the vectors that products take.
  void add(const Entry& entry, int parameter);
  void pack();  // Call it after adding, and before multiplying.

  double raw_curvature(int entry) const;  // the diagonal of Γ
  double curvature(int entry) const;      // the diagonal of the block
  double slope(int entry) const;          // the gradient at zero

  // Writes the product for the entries in play to `out`, which has room for whole packs.
  void multiply(const double* x, double* out, Scratch& scratch) const;

  // Writes the gradient for every entry of β, in play or not. `coupled` is Σ_j v_jᵀβ_j.
  void gradient(const double* x, double coupled, Rows<double> out, Scratch& scratch) const;

  Borders project(const double* x, Scratch& scratch) const;  // Uβ

 private:
  int border_count() const { return static_cast<int>(problem_.borders.size()); }
  double value(Rows<const double> matrix, const Entry& entry) const;
  Borders mix(const Borders& projection) const;
  Borders border(int entry) const;
  const double* gather(const double* x, Scratch& scratch) const;  // β, padded with zeros
  void expand(const double* x, bool affine, double coupled, Rows<double> out,
              Scratch& scratch) const;

  const Problem& problem_;
  const int node_;
  std::vector<Entry> entries_;
  std::vector<int> parameters_;  // This and the borders are padded with zeros to whole packs.
  std::array<std::vector<double>, kMaxBorders> borders_;
  Doubles corner_;
  int stride_ = 0;
  int packed_ = 0;  // how many entries the corner holds: all of them, or none
};

}  // namespace zfree::graph
