#pragma once

#include <vector>

#include "graph/working_set.hpp"

namespace zfree::graph {

// Watches the edges outside the working set, all of which are zero, for those that should enter.
class Screen {
 public:
  struct Candidate {
    Edge edge;
    double pull;  // half the norm of its gradient: the alpha below which it would leave zero
  };

  explicit Screen(const Problem& problem);

  // Computes the whole gradient afresh. The working set's part goes to `gradient`, and the other
  // edges that pull harder than `least_pull` become the candidates.
  void refresh(WorkingSet& set, const Doubles& theta, Doubles& gradient, double least_pull,
               Crew& crew);

  const std::vector<Candidate>& candidates() const { return candidates_; }
  int64_t count(double least_pull) const {
    return std::ranges::count_if(candidates_, [&](auto& each) { return each.pull > least_pull; });
  }
  double strongest_pull() const { return strongest_pull_; }

  // Moves the candidates that pull harder than `least_pull` into the working set, and appends their
  // gradients. If there are more than `most`, it moves the strongest and returns false.
  bool admit(double least_pull, int64_t most, WorkingSet& set, Doubles& gradient, Crew& crew);

  void scan(double least_pull, Crew& crew);  // Lists the candidates again, at the same gradient.

 private:
  void collect(const WorkingSet& set, size_t first_edge, Doubles& gradient);
  template <int Width>
  double scan_band(int band, double least_pull, std::vector<Candidate>& found) const;

  const Problem& problem_;
  Doubles storage_;
  Rows<double> whole_;  // K-shaped; zero for the edges of the working set
  std::vector<std::vector<Candidate>> bands_;
  std::vector<Candidate> candidates_;
  double strongest_pull_ = 0;
};

}  // namespace zfree::graph
