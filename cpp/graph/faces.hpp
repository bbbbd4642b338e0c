// An active-set method for ill-conditioned problems with one parameter an edge.
//
// Stopping an edge at zero in mid-step breaks the conjugacy of the directions, and when M is stiff
// it undoes many steps. So this fixes the signs, which makes the penalty linear, and lets plain CG
// run. Then it drops the edges that have changed sign, and runs again. On five factors with 1% of
// noise it takes a fifth to a twentieth of the steps.
#pragma once

#include "graph/descent.hpp"

namespace zfree::graph {

// Returns the steps taken. It stops at the goal, or when a round fails to lower the objective,
// which it then takes back.
int64_t search_faces(WorkingSet& set, Iterate& iterate, const Goal& goal, Crew& crew);

}  // namespace zfree::graph
