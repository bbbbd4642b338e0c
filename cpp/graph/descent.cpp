#include "graph/descent.hpp"

#include <utility>

#include "graph/faces.hpp"

namespace zfree::graph {
namespace {

constexpr int kEagerSteps = 40;  // An easy problem is done by then.
constexpr int kMostHalvings = 60;
constexpr Pack kZero = {};

// The parameters of kLanes edges.
template <int Size>
struct Cells {
  Pack parts[Size];

  static Cells at(const Doubles& values, int64_t edge) {
    return each([&](int c) { return load(&values[edge * Size + c * kLanes]); });
  }
  void put(Doubles& values, int64_t edge) const {
    for (int c = 0; c < Size; ++c) store(&values[edge * Size + c * kLanes], parts[c]);
  }
  static Cells each(auto part) {
    Cells cells;
    for (int c = 0; c < Size; ++c) cells.parts[c] = part(c);
    return cells;
  }
  Cells operator+(const Cells& other) const {
    return each([&](int c) { return parts[c] + other.parts[c]; });
  }
  Cells operator-(const Cells& other) const {
    return each([&](int c) { return parts[c] - other.parts[c]; });
  }
  Cells operator*(auto factor) const {
    return each([&](int c) { return parts[c] * factor; });
  }
  Cells where(auto condition, const Cells& otherwise = {}) const {
    return each([&](int c) { return condition ? parts[c] : otherwise.parts[c]; });
  }
  Pack dot(const Cells& other) const {
    Pack total = parts[0] * other.parts[0];
    for (int c = 1; c < Size; ++c) total += parts[c] * other.parts[c];
    return total;
  }
  Pack norm() const { return Size == 1 ? larger(parts[0], -parts[0]) : root(dot(*this)); }
  Cells unit() const {
    if constexpr (Size == 1) return {parts[0] > 0 ? kZero + 1 : parts[0] < 0 ? kZero - 1 : kZero};
    return (*this * (1 / norm())).where(norm() > 0);
  }
  Cells across(const Cells& axis) const { return *this - axis * dot(axis); }
};

template <int Size>
class Minimiser {
  using Cell = Cells<Size>;

 public:
  Minimiser(WorkingSet& set, Iterate& iterate, const Doubles& relative, Crew& crew)
      : set_(set), at_(iterate), relative_(relative), crew_(crew), edges_(set.padded_edges()) {
    for (Doubles* each : {&steepest_, &scaled_, &direction_, &product_, &cut_, &cut_product_}) {
      each->resize(set.padded_parameters());
    }
    inverse_.resize(edges_);
    for (int64_t e = 0; e < edges_; e += kLanes) {
      const Pack curvature = larger(load(&set.curvature[e]), noise(e));
      store(&inverse_[e], curvature > 0 ? 1 / curvature : kZero);
    }
  }

  Descent run(double flatness, double tolerance, int64_t max_steps) {
    Descent result;
    for (bool restart = true;; ++result.steps) {
      const double momentum = find_steepest(result.residual);
      const bool finished = result.residual <= tolerance || result.steps >= max_steps;
      if (finished || result.steps % 8 == 7) result.diverged = has_diverged(set_, at_, flatness);
      if (finished || result.diverged) return result;
      const bool moved = step(restart ? 0 : momentum);
      if (!moved && restart) return result;  // rounding hides any further gain
      restart = !moved;
      crew_.job().advance();
    }
  }

 private:
  Pack noise(int64_t e) const { return kRounding * load(&set_.raw_curvature[e]); }

  // Finds the least subgradient and preconditions it. Returns Polak and Ribière's momentum.
  double find_steepest(double& residual) {
    Pack worst = {}, size = {}, overlap = {};
    for (int64_t e = 0; e < edges_; e += kLanes) {
      const Cell theta = Cell::at(at_.theta, e), gradient = Cell::at(at_.gradient, e);
      const Pack penalty = load(&at_.penalty[e]), inverse = load(&inverse_[e]), norm = theta.norm();
      const Cell at_zero = gradient.unit() * larger(gradient.norm() - penalty, kZero);
      const Cell steepest = (gradient + theta.unit() * penalty).where(norm > 0, at_zero);
      Cell scaled = steepest * inverse;
      if constexpr (Size > 1) {  // Across θ, the penalty adds a curvature of penalty / ‖θ‖.
        const Pack share = penalty * inverse / (norm + penalty * inverse);
        scaled = scaled - (scaled.across(theta.unit()) * share).where(norm > 0);
      }
      worst = larger(worst, steepest.norm() * load(&relative_[e]));
      size += scaled.dot(steepest);
      overlap += scaled.dot(Cell::at(steepest_, e));
      steepest.put(steepest_, e);
      scaled.put(scaled_, e);
    }
    residual = largest(worst);
    const double before = std::exchange(size_, sum(size));
    return before > 0 ? std::max(0.0, (size_ - sum(overlap)) / before) : 0;
  }

  // Moves along the next conjugate direction, if that lowers the objective.
  bool step(double momentum) {
    Pack slope = {}, curvature = {}, least_curvature = {};
    for (int64_t e = 0; e < edges_; e += kLanes) {
      const Cell theta = Cell::at(at_.theta, e);
      const Pack norm = theta.norm();
      const Cell direction =
          (Cell::at(direction_, e) * momentum).where(norm > 0) - Cell::at(scaled_, e);
      direction.put(direction_, e);
      slope += direction.dot(Cell::at(steepest_, e));
      least_curvature += direction.dot(direction) * noise(e);
      if constexpr (Size > 1) {
        const Cell turn = direction.across(theta.unit());
        curvature += norm > 0 ? load(&at_.penalty[e]) * turn.dot(turn) / norm : kZero;
      }
    }
    if (!(sum(slope) < 0)) return false;
    set_.multiply(direction_, product_, crew_);
    for (int64_t e = 0; e < edges_; e += kLanes) {
      curvature += Cell::at(direction_, e).dot(Cell::at(product_, e));
    }
    double length = -sum(slope) / std::max(sum(curvature), sum(least_curvature));
    for (int halving = 0; halving < kMostHalvings; ++halving, length /= 2) {
      if (try_length(length)) return true;
    }
    return false;
  }

  bool try_length(double length) {
    Pack crossed = {};
    for (int64_t e = 0; e < edges_; e += kLanes) {
      const Cell theta = Cell::at(at_.theta, e), next = theta + Cell::at(direction_, e) * length;
      const auto crosses = (next.dot(theta.unit()) < 0) & (load(&at_.penalty[e]) > 0);
      next.where(crosses).put(cut_, e);
      crossed = crosses ? kZero + 1 : crossed;
    }
    const bool any_cut = largest(crossed) > 0;
    if (any_cut) set_.multiply(cut_, cut_product_, crew_);
    const auto change_of_gradient = [&](int64_t e) {
      const Cell whole = Cell::at(product_, e) * length;
      return any_cut ? whole - Cell::at(cut_product_, e) : whole;
    };
    const auto next_theta = [&](int64_t e) {
      const Cell next = Cell::at(at_.theta, e) + Cell::at(direction_, e) * length;
      return next.where(Cell::at(cut_, e).norm() == 0);
    };
    if (any_cut || Size > 1) {  // Otherwise the length was the exact minimum along the line.
      Pack change = {};
      for (int64_t e = 0; e < edges_; e += kLanes) {
        const Cell move = Cell::at(direction_, e) * length - Cell::at(cut_, e);
        change += move.dot(Cell::at(steepest_, e) + change_of_gradient(e) * 0.5);
        if constexpr (Size > 1) {  // What the penalty gains by turning, free of cancellation.
          const Cell axis = Cell::at(at_.theta, e).unit(), next = next_theta(e);
          const Cell turn = move.across(axis);
          const Pack gain = load(&at_.penalty[e]) * turn.dot(turn) / (next.norm() + next.dot(axis));
          change += next.dot(axis) > 0 ? gain : kZero;
        }
      }
      if (!(sum(change) < 0)) return false;
    }
    for (int64_t e = 0; e < edges_; e += kLanes) {
      next_theta(e).put(at_.theta, e);
      (Cell::at(at_.gradient, e) + change_of_gradient(e)).put(at_.gradient, e);
    }
    return true;
  }

  WorkingSet& set_;
  Iterate& at_;
  const Doubles& relative_;
  Crew& crew_;
  const int64_t edges_;
  Doubles inverse_;  // the preconditioner
  Doubles steepest_, scaled_, direction_, product_;
  Doubles cut_, cut_product_;  // what a step loses by stopping at zero, and M times that
  double size_ = 0;            // steepest · scaled
};

}  // namespace

Descent descend(WorkingSet& set, Iterate& iterate, Goal goal, Crew& crew) {
  if (set.cell() > 1) {
    return Minimiser<4>(set, iterate, goal.relative, crew)
        .run(goal.flatness, goal.tolerance, goal.max_steps);
  }
  Minimiser<1> minimiser(set, iterate, goal.relative, crew);
  const int64_t allowed = goal.max_steps;
  for (int64_t turn = kEagerSteps;; turn *= 2) {
    Descent descent = minimiser.run(goal.flatness, goal.tolerance, std::min(turn, goal.max_steps));
    goal.max_steps -= descent.steps;
    if (descent.steps < turn || descent.diverged || descent.residual <= goal.tolerance) {
      descent.steps = allowed - goal.max_steps;
      return descent;
    }
    goal.max_steps -= search_faces(set, iterate, goal, crew);
  }
}

void extrapolate(WorkingSet& set, Iterate& iterate, const Doubles& before, double ratio,
                 Crew& crew) {
  auto& [theta, gradient, penalty] = iterate;
  Doubles move(theta.size()), product(theta.size());
  for (size_t at = 0; at < before.size(); at += kLanes) {
    const Pack now = load(&theta[at]), step = (now - load(&before[at])) * ratio;
    store(&move[at], (now + step) * now > 0 ? step : -now);
  }
  set.multiply(move, product, crew);
  Pack change = {};
  for (size_t at = 0; at < before.size(); at += kLanes) {
    const Pack pull = load(&theta[at]) > 0 ? load(&penalty[at]) : -load(&penalty[at]);
    change += load(&move[at]) * (load(&gradient[at]) + pull + load(&product[at]) * 0.5);
  }
  if (!(sum(change) < 0)) return;
  for (size_t at = 0; at < theta.size(); ++at) {
    theta[at] += move[at];
    gradient[at] += product[at];
  }
}

bool has_diverged(const WorkingSet& set, const Iterate& iterate, double flatness) {
  Pack energy = {}, least = {};
  for (int64_t e = 0; e < set.padded_edges(); e += kLanes) {
    const Pack flat =
        flatness * load(&set.curvature[e]) + 10 * kRounding * load(&set.raw_curvature[e]);
    for (int64_t at = e * set.cell(); at < (e + kLanes) * set.cell(); at += kLanes) {
      const Pack theta = load(&iterate.theta[at]);
      energy += theta * (load(&iterate.gradient[at]) - load(&set.slope[at]));
      least += theta * theta * flat;
    }
  }
  return !(sum(energy) >= sum(least));
}

}  // namespace zfree::graph
