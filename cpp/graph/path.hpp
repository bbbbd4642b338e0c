// Minimises J + alpha Σ_{j≠k} ‖K_jk‖ for one alpha after another, each from the last solution.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/threads.hpp"
#include "graph/problem.hpp"

namespace zfree::graph {

struct Settings {
  double tolerance;   // of the relative KKT residual
  int64_t max_steps;  // for each alpha
  bool refit;         // whether to report the unpenalised minimum on the chosen edges
};

struct Solution {
  std::vector<int32_t> pairs;       // two nodes for each edge, the lower first
  std::vector<double> values;       // width² for each edge
  std::vector<double> diagonal;     // for each node, where the diagonal is penalised
  std::vector<double> projections;  // U_jβ_j for each node
  double coupled = 0;               // Σ_j v_jᵀβ_j
  double objective = 0;             // with the penalty
  double residual = 0;
  int64_t steps = 0;
};

class Path {
 public:
  Path(Problem problem, Settings settings);
  ~Path();

  double alpha_max(Job& job);  // the least alpha that gives no edge

  // Alphas should fall, within a call and from one call to the next. The solutions end before the
  // first alpha at which K diverges, and later calls return none.
  std::vector<Solution> solve(std::span<const double> alphas, Job& job);

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace zfree::graph
