#include <cmath>
#include <optional>

#include "bindings/convert.hpp"
#include "graph/gram.hpp"
#include "graph/path.hpp"

namespace zfree {
namespace {

using Optional = std::optional<py::array>;

constexpr int64_t kMostFeatures = 1 << 20;

void require_width(int width) {
  require(width >= 1 && width <= graph::kMaxWidth, "width must be 1 or 2");
}

Rows<const double> as_gram(const py::array& array, int width, int64_t size) {
  const auto gram = as_rows<const double>(array, "gram", kAnySize, size);
  require(gram.rows == size / width * (2 * width - 1) * size || (width == 1 && gram.rows == size),
          "gram must hold one matrix, or one for each weight");
  return gram;
}

// Holds the arrays that its solver reads.
class BoundPath {
 public:
  BoundPath(graph::Problem problem, graph::Settings settings, py::object arrays)
      : cell_(problem.width * problem.width),
        borders_(problem.borders.size()),
        arrays_(std::move(arrays)),
        path_(std::move(problem), settings) {}

  double alpha_max(int threads) {
    return exclusively(threads, py::none(), [&](Job& job) { return path_.alpha_max(job); });
  }

  py::list solve(const py::array& alphas, int threads, py::handle progress) {
    const auto values = as_span<const double>(alphas, "alphas");
    for (double alpha : values) require(alpha >= 0 && std::isfinite(alpha), "alphas must be ≥ 0");
    py::list results;
    for (const graph::Solution& each :
         exclusively(threads, progress, [&](Job& job) { return path_.solve(values, job); })) {
      const py::ssize_t edges = each.pairs.size() / 2, nodes = each.diagonal.size();
      results.append(
          py::make_tuple(py::array_t<int32_t>({edges, py::ssize_t{2}}, each.pairs.data()),
                         py::array_t<double>({edges, cell_}, each.values.data()),
                         py::array_t<double>(nodes, each.diagonal.data()),
                         py::array_t<double>({nodes, borders_}, each.projections.data()),
                         each.coupled, each.objective, each.residual, each.steps));
    }
    return results;
  }

 private:
  // A call that throws leaves the solver half-way through a step, so it stays locked.
  template <class Kernel>
  std::invoke_result_t<Kernel, Job&> exclusively(int threads, py::handle progress, Kernel kernel) {
    require(!locked_.exchange(true), "This path is in use, or was interrupted");
    auto result = run_kernel(threads, progress, kernel);
    locked_ = false;
    return result;
  }

  const py::ssize_t cell_, borders_;
  const py::object arrays_;
  graph::Path path_;
  std::atomic<bool> locked_{false};
};

std::unique_ptr<BoundPath> make_path(int width, const Optional& gram, const Optional& weights,
                                     const Optional& features,
                                     const std::vector<py::array>& borders, const py::array& mixing,
                                     const py::array& offsets, const Optional& linear,
                                     const Optional& ridge, const Optional& coupling,
                                     const py::array& score_size, const py::array& feature_size,
                                     double diagonal_penalty, double flatness, double memory,
                                     double tolerance, int64_t max_steps, bool refit) {
  require_width(width);
  graph::Problem problem;
  problem.score_size = as_span<const double>(score_size, "score_size");
  const int64_t nodes = problem.score_size.size(), size = nodes * width, count = borders.size();
  require(nodes >= 1 && size <= kMostFeatures, "there are too few or too many nodes");
  require(count >= 1 && count <= graph::kMaxBorders, "there must be 1 to 3 borders");
  require(width == 1 || diagonal_penalty == 0, "a diagonal penalty needs a width of 1");
  require(tolerance > 0, "tolerance must be positive");
  problem.nodes = nodes;
  problem.width = width;
  const int64_t weight_count = nodes * problem.weights_per_node();
  if (gram) {
    problem.gram = as_gram(*gram, width, size);
  } else {
    require(weights && features, "give gram, or else weights and features");
    problem.weights = as_rows<const double>(*weights, "weights", kAnySize, weight_count);
    problem.features = as_rows<const double>(*features, "features", problem.weights.rows, size);
  }
  const auto k_shaped = [&](const Optional& array, const char* name) {
    return array ? as_rows<const double>(*array, name, size, size) : Rows<const double>{};
  };
  for (const py::array& border : borders) problem.borders.push_back(k_shaped(border, "a border"));
  problem.mixing = as_rows<const double>(mixing, "mixing", nodes, count * count);
  problem.offsets = as_rows<const double>(offsets, "offsets", nodes, count);
  problem.linear = k_shaped(linear, "linear");
  problem.ridge = k_shaped(ridge, "ridge");
  problem.coupling = k_shaped(coupling, "coupling");
  problem.feature_size = as_span<const double>(feature_size, "feature_size", nodes);
  problem.diagonal_penalty = diagonal_penalty;
  problem.flatness = flatness;
  problem.memory = memory;
  return std::make_unique<BoundPath>(
      std::move(problem), graph::Settings{tolerance, max_steps, refit},
      py::make_tuple(gram, weights, features, borders, mixing, offsets, linear, ridge, coupling,
                     score_size, feature_size));
}

void cross(const py::array& left, const py::array& right, const py::array& out, int threads) {
  const auto l = as_rows<const double>(left, "left");
  const auto r = as_rows<const double>(right, "right", l.rows);
  require(r.columns > 0, "right must have a column");
  const auto product = as_rows<double>(out, "out", l.columns, r.columns);
  run_kernel(threads, py::none(), [&](Job& job) { graph::cross(l, r, product, job); });
}

void weighted_grams(const py::array& weights, const py::array& features, const py::array& out,
                    int threads) {
  const auto w = as_rows<const double>(weights, "weights");
  const auto f = as_rows<const double>(features, "features", w.rows);
  require(f.columns > 0 && f.columns <= kMostFeatures, "there are too few or too many features");
  const auto grams = as_rows<double>(out, "out", w.columns * f.columns, f.columns);
  run_kernel(threads, py::none(), [&](Job& job) { graph::weighted_grams(w, f, grams, job); });
}

double quadratic_form(const py::array& gram, int width, const py::array& starts,
                      const py::array& columns, const py::array& values) {
  require_width(width);
  const graph::Sparse matrix{as_span<const int64_t>(starts, "starts"),
                             as_span<const int64_t>(columns, "columns"),
                             as_span<const double>(values, "values", columns.size())};
  const int64_t size = std::ssize(matrix.starts) - 1;
  require(size > 0 && size % width == 0 && matrix.starts[0] == 0 &&
              std::ranges::is_sorted(matrix.starts) && matrix.starts[size] == columns.size() &&
              std::ranges::all_of(matrix.columns, [&](int64_t k) { return k >= 0 && k < size; }),
          "the sparse matrix is malformed");
  const auto rows = as_gram(gram, width, size);
  return run_kernel(1, py::none(),
                    [&](Job& job) { return graph::quadratic_form(rows, width, matrix, job); });
}

}  // namespace

void bind_graph(py::module_ module) {
  using namespace py::literals;
  py::class_<BoundPath>(module, "Path", py::module_local())
      .def(py::init(&make_path), py::kw_only(), "width"_a, "gram"_a = py::none(),
           "weights"_a = py::none(), "features"_a = py::none(), "borders"_a, "mixing"_a,
           "offsets"_a, "linear"_a, "ridge"_a, "coupling"_a, "score_size"_a, "feature_size"_a,
           "diagonal_penalty"_a, "flatness"_a, "memory"_a, "tolerance"_a, "max_steps"_a, "refit"_a)
      .def("alpha_max", &BoundPath::alpha_max, "threads"_a)
      .def("solve", &BoundPath::solve, "alphas"_a, "threads"_a, "progress"_a);
  module.def("quadratic_form", &quadratic_form, "gram"_a, "width"_a, "starts"_a, "columns"_a,
             "values"_a);
  module.def("cross", &cross, "left"_a, "right"_a, "out"_a, "threads"_a);
  module.def("weighted_grams", &weighted_grams, "weights"_a, "features"_a, "out"_a, "threads"_a);
}

}  // namespace zfree
