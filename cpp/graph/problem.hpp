// The quadratic that a pairwise model gives, as the solver sees it.
//
// Each node j has `width` features (x^a; or cos x and sin x), and K holds a width × width cell for
// each pair of nodes. The score of node j uses only its own rows of K, called β_j, so
//
//     J = Σ_j [ ½ β_jᵀ (Γ_j + U_jᵀ C_j U_j + diag ρ_j) β_j + (g_j + U_jᵀ d_j)ᵀ β_j ]
//         − ½ (Σ_j v_jᵀβ_j)²
//
// Γ_j is the Gram matrix of the features under the weights of node j. The terms in U and v are
// what is left of the unpenalised parameters, which the caller has minimised out. That makes the
// problem far better conditioned, and leaves the solver nothing but edges.
#pragma once

#include <span>
#include <vector>

#include "common/rows.hpp"

namespace zfree::graph {

inline constexpr int kMaxWidth = 2;
inline constexpr int kMaxBorders = 3;

// A K-shaped matrix has a row and a column for each feature. Node j has the rows from j·width.
struct Problem {
  int nodes = 0;
  int width = 1;

  // Γ comes in one of three forms. A node has 2·width − 1 weights, one for each product of two
  // derivatives of its features.
  Rows<const double> gram;      // one K-shaped matrix for all nodes, or one for each weight; or
  Rows<const double> weights;   // the observations themselves, from which columns are built
  Rows<const double> features;  // as their edges enter

  std::vector<Rows<const double>> borders;  // U: a K-shaped matrix for each of its rows
  Rows<const double> mixing;                // C, flattened: a row for each node
  Rows<const double> offsets;               // d
  Rows<const double> linear;                // g, K-shaped or empty
  Rows<const double> ridge;                 // ρ, K-shaped or empty
  Rows<const double> coupling;              // v, K-shaped or empty

  // The gradient of edge (j, k) is of the order of score_size[j]·feature_size[k] plus its mirror
  // image. Dividing by that frees the KKT residual from the data's units.
  std::span<const double> score_size;
  std::span<const double> feature_size;

  // If positive, the diagonal of K stands for η, and is penalised by this multiple of alpha.
  double diagonal_penalty = 0;

  // K has diverged once KᵀMK falls below this share of what the diagonal of M alone would give.
  double flatness = 0;

  double memory = 0;  // the bytes that blocks and columns may take

  int feature_count() const { return nodes * width; }
  bool shares_gram() const { return gram.rows == feature_count(); }
  int weights_per_node() const { return 2 * width - 1; }
};

}  // namespace zfree::graph
