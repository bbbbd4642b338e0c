#include "graph/faces.hpp"

#include <utility>

namespace zfree::graph {
namespace {

constexpr double kGainPerRound = 0.1;

auto array(auto& values) { return Eigen::ArrayXd::MapAligned(values.data(), values.size()); }

class FaceSearch {
 public:
  FaceSearch(WorkingSet& set, Iterate& iterate, const Goal& goal, Crew& crew)
      : set_(set), at_(iterate), goal_(goal), crew_(crew), size_(set.padded_edges()) {
    for (Doubles* each : {&sign_, &direction_, &product_}) each->resize(size_);
  }

  int64_t run() {
    for (double residual; (residual = choose_face()) > goal_.tolerance;) {
      const Iterate start = at_;
      const double aim = std::max(kGainPerRound * residual, goal_.tolerance / 2);
      bool solved;
      do {
        solved = solve_face(aim);
      } while (drop_changed_signs() && solved);
      if (!(change_since(start) < 0) || has_diverged(set_, at_, goal_.flatness)) {
        at_ = start;
        break;
      }
      if (!solved) break;
    }
    return steps_;
  }

 private:
  // Frees the edges that are not zero or want to leave it. Returns the KKT residual.
  double choose_face() {
    double worst = 0;
    for (int64_t e = 0; e < size_; ++e) {
      const double theta = at_.theta[e], gradient = at_.gradient[e], penalty = at_.penalty[e];
      const bool free = theta != 0 || std::abs(gradient) > penalty;
      sign_[e] = free ? std::copysign(1.0, theta != 0 ? theta : -gradient) : 0;
      if (free)
        worst = std::max(worst, std::abs(gradient + sign_[e] * penalty) * goal_.relative[e]);
    }
    return worst;
  }

  // The face may have no minimum, though the problem has one: then this returns false.
  bool solve_face(double aim) {
    const auto sign = array(sign_);
    // An Eigen expression, not a copy: it follows the gradient as that changes.
    const auto slope = (array(at_.gradient) + sign * array(at_.penalty)) * sign.abs();
    const Eigen::ArrayXd inverse =
        array(set_.curvature).max(kRounding * array(set_.raw_curvature)).max(1e-300).inverse();
    array(direction_) = 0;
    for (double size = 1; (slope.abs() * array(goal_.relative)).maxCoeff() > aim; ++steps_) {
      if (steps_ >= goal_.max_steps) return false;
      if (steps_ % 8 == 7 && has_diverged(set_, at_, goal_.flatness)) return false;
      const double before = std::exchange(size, (slope.square() * inverse).sum());
      array(direction_) = size / before * array(direction_) - slope * inverse;
      set_.multiply(direction_, product_, crew_);
      const double curvature = (array(direction_) * array(product_)).sum();
      if (!(curvature > 0)) return false;
      array(at_.theta) += size / curvature * array(direction_);
      array(at_.gradient) += size / curvature * array(product_);
      crew_.job().advance();
    }
    return true;
  }

  bool drop_changed_signs() {
    bool any = false;
    for (int64_t e = 0; e < size_; ++e) {
      const bool changed = at_.theta[e] * sign_[e] < 0 && at_.penalty[e] > 0;
      direction_[e] = changed ? at_.theta[e] : 0;
      if (changed) at_.theta[e] = sign_[e] = 0;
      any |= changed;
    }
    if (!any) return false;
    set_.multiply(direction_, product_, crew_);
    array(at_.gradient) -= array(product_);
    return true;
  }

  double change_since(const Iterate& start) const {
    const auto now = array(at_.theta);
    const auto then = array(start.theta);
    return ((now - then) * (array(at_.gradient) + array(start.gradient)) / 2 +
            array(at_.penalty) * (now.abs() - then.abs()))
        .sum();
  }

  WorkingSet& set_;
  Iterate& at_;
  const Goal& goal_;
  Crew& crew_;
  const int64_t size_;
  Doubles sign_;  // zero for the edges that are held at zero
  Doubles direction_, product_;
  int64_t steps_ = 0;
};

}  // namespace

int64_t search_faces(WorkingSet& set, Iterate& iterate, const Goal& goal, Crew& crew) {
  return FaceSearch(set, iterate, goal, crew).run();
}

}  // namespace zfree::graph
