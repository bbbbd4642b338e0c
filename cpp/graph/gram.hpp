// The weighted Gram matrices Γ[w][k][l] = Σ_i weights[i][w] · features[i][k] · features[i][l].
#pragma once

#include <span>

#include "common/rows.hpp"
#include "graph/crew.hpp"

namespace zfree::graph {

struct Factors {
  int first;
  int second;
};

// Writes leftᵀ · right.
void cross(Rows<const double> left, Rows<const double> right, Rows<double> out, Job& job);

// Writes every Γ[w], one below the other.
void weighted_grams(Rows<const double> weights, Rows<const double> features, Rows<double> out,
                    Job& job);

// Adds column k of Γ[w] to a row of `out`, for each (w, k) that is wanted.
void gram_columns(Rows<const double> weights, Rows<const double> features,
                  std::span<const Factors> wanted, Rows<double> out, Crew& crew);

// A K-shaped matrix in compressed rows.
struct Sparse {
  std::span<const int64_t> starts;
  std::span<const int64_t> columns;
  std::span<const double> values;
};

// Σ_j β_jᵀΓ_jβ_j, with `gram` as in Problem and β_j the rows of K that belong to node j.
double quadratic_form(Rows<const double> gram, int width, Sparse matrix, Job& job);

}  // namespace zfree::graph
