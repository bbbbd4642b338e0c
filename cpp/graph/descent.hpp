// Minimises ½ θᵀMθ + rᵀθ + Σ_e penalty_e ‖θ_e‖ over the working set.
//
// The method is conjugate gradients on the subgradient of least norm, preconditioned by the
// diagonal of M. An edge that a step would carry through zero stops at zero. Once the signs settle
// this is plain CG, so the iterations grow as the root of the condition number. Coordinate descent
// grows with the condition number itself, and its updates can be neither vectorised nor shared out.
#pragma once

#include "graph/working_set.hpp"

namespace zfree::graph {

struct Iterate {
  Doubles theta;     // for each parameter
  Doubles gradient;  // Mθ + r
  Doubles penalty;   // for each edge
};

inline constexpr double kRounding = 1e-13;  // Curvature below this share of the raw one is noise.

struct Goal {
  const Doubles& relative;  // for each edge, what turns its subgradient into a relative residual
  double tolerance;
  int64_t max_steps;
  double flatness;  // as in Problem
};

struct Descent {
  double residual = 0;  // the largest relative one
  int64_t steps = 0;
  bool diverged = false;
};

// Stops at the tolerance, at the most steps, when rounding hides any gain, or when θ diverges.
Descent descend(WorkingSet& set, Iterate& iterate, Goal goal, Crew& crew);

// Continues the move from `before` to θ by `ratio` of its length, if that lowers the objective. The
// path is piecewise linear in alpha, so this guesses the slow directions that CG would find last.
void extrapolate(WorkingSet& set, Iterate& iterate, const Doubles& before, double ratio,
                 Crew& crew);

// Whether θ has run off along a direction in which M is flat.
bool has_diverged(const WorkingSet& set, const Iterate& iterate, double flatness);

}  // namespace zfree::graph
