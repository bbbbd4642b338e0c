#include <cstring>
#include <optional>
#include <tuple>

#include "bindings/convert.hpp"
#include "score/moments.hpp"

namespace zfree {
namespace {

using namespace score;
using namespace py::literals;

using InstructionTuple = std::tuple<int, int32_t, int32_t, double, double>;
using EntryTuples = std::vector<std::tuple<int32_t, int32_t, double>>;
using ProductTuple = std::tuple<int32_t, double, EntryTuples, EntryTuples>;

void require_index(int64_t index, int64_t count, const char* what) {
  if (index < 0 || index >= count) {
    throw std::invalid_argument(std::string(what) + " " + std::to_string(index) + " is not below " +
                                std::to_string(count));
  }
}

Points as_points(const py::array& X, const Program& program) {
  const bool single = X.dtype().equal(py::dtype::of<float>());
  require(single || X.dtype().equal(py::dtype::of<double>()), "X must hold float32 or float64");
  require(X.ndim() == 2 && X.shape(1) == program.columns(),
          "X must have " + std::to_string(program.columns()) + " columns");
  return {static_cast<const char*>(X.data()), X.shape(0), X.strides(0), X.strides(1), single};
}

Program make_program(const std::vector<InstructionTuple>& steps,
                     const std::vector<int32_t>& outputs, int64_t columns) {
  require(!steps.empty(), "a program needs an instruction");
  std::vector<Instruction> instructions;
  for (const auto& [code, a, b, scale, shift] : steps) {
    require_index(code, std::ssize(kOperationNames), "operation");
    const auto operation = static_cast<Operation>(code);
    if (operation == Operation::kColumn) require_index(a, columns, "column");
    if (operand_count(operation) >= 1) require_index(a, std::ssize(instructions), "operand");
    if (operand_count(operation) == 2) require_index(b, std::ssize(instructions), "operand");
    instructions.push_back({operation, a, b, scale, shift});
  }
  for (int32_t output : outputs) require_index(output, std::ssize(steps), "output");
  return {std::move(instructions), outputs, columns};
}

MomentPlan make_plan(const Program& program, const std::string& key_bytes,
                     const std::vector<ProductTuple>& parts, int64_t statistics) {
  std::vector<Key> keys(program.outputs());
  require(!keys.empty() && key_bytes.size() == keys.size() * sizeof(Key),
          "keys must have 16 bytes for each output");
  require(statistics >= 0, "statistics must not be negative");
  std::memcpy(keys.data(), key_bytes.data(), key_bytes.size());
  const auto as_entries = [&](const EntryTuples& tuples) {
    std::vector<Entry> entries;
    for (const auto& [statistic, output, coefficient] : tuples) {
      require_index(statistic, statistics, "statistic");
      require_index(output, program.outputs(), "output");
      entries.push_back({statistic, output, coefficient});
    }
    require(std::ranges::is_sorted(entries, {}, &Entry::statistic), "entries must be in order");
    return entries;
  };
  std::vector<Product> products;
  for (const auto& [weight, scale, left, right] : parts) {
    require_index(weight, program.outputs(), "output");
    products.push_back({weight, scale, as_entries(left), as_entries(right)});
  }
  return run_kernel(1, py::none(), [&](Job& job) {
    return MomentPlan(program, keys, std::move(products), statistics, job);
  });
}

bool evaluate(const Program& program, const py::array& X, double floor, const py::array& out,
              int threads) {
  const Points points = as_points(X, program);
  const auto values = as_rows<double>(out, "out", program.outputs(), points.rows);
  return run_kernel(threads, py::none(),
                    [&](Job& job) { return program.evaluate(points, floor, values, job); });
}

bool add_moments(const MomentPlan& plan, const py::array& X,
                 const std::optional<py::array>& weights, double floor, const py::array& moments,
                 int threads) {
  const Points points = as_points(X, plan.program());
  const auto row_weights =
      weights ? as_span<const double>(*weights, "weights", points.rows) : std::span<const double>();
  const auto sums = as_span<double>(moments, "moments", plan.size());
  return run_kernel(threads, py::none(), [&](Job& job) {
    return plan.add_moments(points, row_weights, floor, sums, job);
  });
}

void assemble(const MomentPlan& plan, const py::array& moments, const std::optional<py::array>& M,
              const py::array& r) {
  const auto sums = as_span<const double>(moments, "moments", plan.size());
  const auto matrix =
      M ? as_rows<double>(*M, "M", plan.statistics(), plan.statistics()) : Rows<double>();
  const auto vector = as_span<double>(r, "r", plan.statistics());
  run_kernel(1, py::none(), [&](Job& job) { plan.assemble(sums, matrix, vector, job); });
}

void residuals(const MomentPlan& plan, const py::array& X, const py::array& theta, double floor,
               const py::array& out, int threads) {
  const Points points = as_points(X, plan.program());
  const auto coefficients = as_span<const double>(theta, "theta", plan.statistics());
  const auto values = as_rows<double>(out, "out", plan.statistics(), points.rows);
  run_kernel(threads, py::none(),
             [&](Job& job) { plan.residuals(points, coefficients, floor, values, job); });
}

}  // namespace

void bind_score(py::module_ module) {
  module.attr("operations") = kOperationNames;
  py::class_<Program>(module, "Program", py::module_local())
      .def(py::init(&make_program), "instructions"_a, "outputs"_a, "columns"_a)
      .def_property_readonly("outputs", &Program::outputs)
      .def("evaluate", &evaluate, "X"_a, "floor"_a, "out"_a, "threads"_a);
  py::class_<MomentPlan>(module, "MomentPlan", py::module_local())
      .def(py::init(&make_plan), "program"_a, "keys"_a, "products"_a, "statistics"_a)
      .def_property_readonly("size", &MomentPlan::size)
      .def_property_readonly("distinct", &MomentPlan::distinct)
      .def("add_moments", &add_moments, "X"_a, "weights"_a, "floor"_a, "moments"_a, "threads"_a)
      .def("residuals", &residuals, "X"_a, "theta"_a, "floor"_a, "out"_a, "threads"_a)
      .def("assemble", &assemble, "moments"_a, "M"_a, "r"_a);
}

}  // namespace zfree
