#include "graph/path.hpp"

#include <limits>
#include <optional>
#include <utility>

#include "graph/descent.hpp"
#include "graph/screen.hpp"

namespace zfree::graph {
namespace {

// Alpha falls by at most this factor at a time, so that the working set stays near the solution's
// edges. The stages between the alphas that were asked for are solved roughly.
constexpr double kStage = 0.75;
constexpr double kLeastStage = 1e-3;  // as a share of alpha_max; from there it goes in one leap
constexpr double kRough = 0.02;       // their tolerance, as a share of alpha
constexpr double kWatched = 0.8;      // edges that pull this share of alpha are candidates
constexpr double kNever = std::numeric_limits<double>::max();

}  // namespace

class Path::Solver {
 public:
  Solver(Problem problem, Settings settings)
      : problem_(std::move(problem)), settings_(settings), set_(problem_), screen_(problem_) {}

  int64_t useful_workers() const {
    const int64_t size = problem_.feature_count();
    return problem_.gram.data ? size / 32 : size;
  }

  double alpha_max(Crew& crew) {
    if (alpha_max_) return *alpha_max_;
    if (problem_.diagonal_penalty > 0) {
      std::vector<Edge> loops;
      for (int node = 0; node < problem_.nodes; ++node) loops.push_back({node, node});
      set_.add(loops, crew);
      grow();
    }
    screen_.refresh(set_, at_.theta, at_.gradient, kNever, crew);
    alpha_ = screen_.strongest_pull();
    screen_.scan(kWatched * alpha_, crew);
    for (const auto& [edge, pull] : screen_.candidates()) {
      unit_ = std::max(unit_, 2 * pull / natural_size(edge));
    }
    unit_ = std::max(unit_, 1e-3);  // Uncorrelated columns would ask for more digits than exist.
    relative_.clear();
    grow();
    return *(alpha_max_ = alpha_);
  }

  std::optional<Solution> solve(double alpha, Crew& crew) {
    const double least_stage = std::max(alpha, kLeastStage * alpha_max(crew));
    steps_ = 0;
    while (alpha > 0 && !diverged_ && kStage * alpha_ > least_stage) {
      settle(kStage * alpha_, rough(kStage * alpha_), crew);
    }
    const double residual = diverged_ ? 0 : settle(alpha, settings_.tolerance, crew);
    if (diverged_) return {};
    return settings_.refit ? refit(residual, crew) : report(at_, residual);
  }

 private:
  double natural_size(Edge edge) const {
    const auto [j, k] = edge;
    return problem_.score_size[j] * problem_.feature_size[k] +
           problem_.score_size[k] * problem_.feature_size[j];
  }

  double rough(double alpha) const {
    return std::max(settings_.tolerance, kRough * alpha / *alpha_max_);
  }

  // Gives the working set's new edges their places in the vectors.
  void grow() {
    at_.theta.resize(set_.padded_parameters());
    at_.penalty.resize(set_.padded_edges());
    relative_.resize(set_.padded_edges());
    for (size_t e = set_.edges().size(); e-- > 0 && relative_[e] == 0;) {
      relative_[e] = 1 / (unit_ * natural_size(set_.edges()[e]));
    }
  }

  bool is_zero(const Doubles& theta, size_t edge) const {
    bool zero = true;
    for (int c = 0; c < set_.cell(); ++c) zero &= theta[set_.parameter(edge, c)] == 0;
    return zero;
  }

  Descent descend(Iterate& iterate, double tolerance, int64_t max_steps, Crew& crew) {
    // In a tiny problem, two more digits cost microseconds.
    if (set_.edges().size() < 100 && tolerance > 1e-10) tolerance /= 100;
    const Descent descent =
        graph::descend(set_, iterate, {relative_, tolerance, max_steps, problem_.flatness}, crew);
    steps_ += descent.steps;
    diverged_ |= descent.diverged;
    return descent;
  }

  // Solves on the working set and checks every other edge, until none is left to enter.
  double settle(double alpha, double tolerance, Crew& crew) {
    // The strong rule: a pull seldom grows faster than alpha falls.
    double least_pull = std::clamp(2 * alpha - alpha_, 0.9 * alpha, alpha);
    if (alpha < kStage * kStage * alpha_) screen_.scan(least_pull, crew);
    const double fall = alpha_ - alpha, last_fall = std::exchange(fall_, fall);
    Doubles earlier = std::exchange(earlier_, at_.theta);
    if (set_.cell() > 1 || !(fall > 0 && fall < 2 * last_fall)) earlier.clear();
    alpha_ = alpha;
    // When columns are strongly correlated, nearly all edges pull until the working set has moved.
    if (alpha > 0 && !set_.edges().empty() && screen_.count(least_pull) > most_to_admit()) {
      least_pull = kNever;
    }
    for (double last = kNever;; least_pull = alpha) {
      const size_t before = set_.edges().size();
      const int64_t most = alpha > 0 ? most_to_admit() : INT64_MAX;
      const bool all =
          screen_.admit(least_pull, most, set_, at_.gradient, crew) && least_pull <= alpha;
      grow();
      for (size_t e = 0; e < set_.edges().size(); ++e) {
        const auto [j, k] = set_.edges()[e];
        at_.penalty[e] = alpha * (j == k ? problem_.diagonal_penalty : 2);
      }
      if (!earlier.empty())
        extrapolate(set_, at_, std::exchange(earlier, {}), fall / last_fall, crew);
      const double aim = all ? tolerance : std::max(tolerance, rough(alpha));
      Descent descent = descend(at_, aim, settings_.max_steps - steps_, crew);
      if (diverged_) return descent.residual;

      screen_.refresh(set_, at_.theta, at_.gradient, kWatched * alpha, crew);
      // The gradient that many steps have carried along may have drifted from the fresh one.
      if (descent.steps > 20 || tolerance < 1e-10) descent = descend(at_, aim, 0, crew);
      const double residual = std::max(descent.residual, residual_outside(alpha));
      const bool stuck = set_.edges().size() == before && residual >= last;
      if (residual <= tolerance || stuck || steps_ >= settings_.max_steps) return residual;
      last = residual;
    }
  }

  int64_t most_to_admit() const {
    return 2 * problem_.nodes +
           (at_.theta.size() - std::ranges::count(at_.theta, 0.0)) / set_.cell();
  }

  double residual_outside(double alpha) const {
    double worst = 0;
    for (const auto& [edge, pull] : screen_.candidates()) {
      if (pull > alpha) worst = std::max(worst, 2 * (pull - alpha) / (unit_ * natural_size(edge)));
    }
    return worst;
  }

  std::optional<Solution> refit(double residual, Crew& crew) {
    Iterate free = at_;
    for (size_t e = 0; e < set_.edges().size(); ++e) {
      free.penalty[e] = is_zero(at_.theta, e) ? kNever : 0;
    }
    const Descent descent = descend(free, settings_.tolerance, settings_.max_steps, crew);
    if (diverged_) return {};
    return report(free, std::max(residual, descent.residual));
  }

  Solution report(const Iterate& iterate, double residual) const {
    Solution solution;
    solution.residual = residual;
    solution.steps = steps_;
    solution.coupled = set_.coupled(iterate.theta);
    solution.diagonal.resize(problem_.nodes);
    const int cell = set_.cell();
    solution.pairs.resize(2 * set_.edges().size());
    solution.values.resize(cell * set_.edges().size());
    size_t kept = 0;
    double objective = 0;
    for (size_t e = 0; e < set_.edges().size(); ++e) {
      const auto [j, k] = set_.edges()[e];
      double square = 0, value = 0;
      for (int c = 0; c < cell; ++c) {
        const int64_t at = set_.parameter(e, c);
        value = solution.values[kept * cell + c] = iterate.theta[at];
        square += value * value;
        objective += 0.5 * value * (iterate.gradient[at] + set_.slope[at]);
      }
      const double norm = cell == 1 ? std::abs(value) : std::sqrt(square);
      objective += iterate.penalty[e] * norm;
      if (j == k) solution.diagonal[j] = value;
      solution.pairs[2 * kept] = j;
      solution.pairs[2 * kept + 1] = k;
      kept += (j != k) & (norm > 0);
    }
    solution.objective = objective;
    solution.pairs.resize(2 * kept);
    solution.values.resize(cell * kept);
    solution.projections = set_.projections(iterate.theta);
    return solution;
  }

  const Problem problem_;
  const Settings settings_;
  WorkingSet set_;
  Screen screen_;
  Iterate at_;
  Doubles relative_;  // for each edge, what turns its subgradient into a relative residual
  double unit_ = 0;   // the strongest gradient at zero, beside its natural size
  std::optional<double> alpha_max_;
  double alpha_ = 0;  // the last one solved
  Doubles earlier_;   // θ at the one before
  double fall_ = 0;   // from that one to the last
  int64_t steps_ = 0;
  bool diverged_ = false;
};

Path::Path(Problem problem, Settings settings)
    : solver_(std::make_unique<Solver>(std::move(problem), settings)) {}

Path::~Path() = default;

double Path::alpha_max(Job& job) {
  double alpha = 0;
  Crew::gather(job, solver_->useful_workers() / 16,
               [&](Crew& crew) { alpha = solver_->alpha_max(crew); });
  return alpha;
}

std::vector<Solution> Path::solve(std::span<const double> alphas, Job& job) {
  std::vector<Solution> solutions;
  Crew::gather(job, solver_->useful_workers(), [&](Crew& crew) {
    for (double alpha : alphas) {
      std::optional<Solution> solution = solver_->solve(alpha, crew);
      if (!solution) return;
      solutions.push_back(std::move(*solution));
      job.advance(1);
    }
  });
  return solutions;
}

}  // namespace zfree::graph
