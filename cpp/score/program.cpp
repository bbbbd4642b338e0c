#include "score/program.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "score/eigen.hpp"

namespace zfree::score {
namespace {

using Values = Eigen::Map<Eigen::ArrayXd, Eigen::Aligned64>;

template <class T>
void read_column(const char* first, int64_t stride, int rows, const Instruction& step,
                 double* __restrict out) {
  const double scale = step.scale, shift = step.shift;
  for (int i = 0; i < rows; ++i) {
    T value;
    std::memcpy(&value, first + i * stride, sizeof value);
    out[i] = value * scale + shift;
  }
}

// Eigen's own is an approximation on AVX-512.
void square_root(const Values& x, Values& out) {
  std::transform(x.data(), x.data() + x.size(), out.data(), [](double v) { return std::sqrt(v); });
}

// sin(x + phase × π), for a phase of 0 or ½. Eigen 3.4 has no vector sine of doubles.
void sine(const Values& x, double phase, Values& out) {
  if (!(x.abs().maxCoeff() < 1e5)) {
    out = x.unaryExpr([phase](double v) { return phase == 0 ? std::sin(v) : std::cos(v); });
    return;
  }
  // π in parts whose multiples are exact (Cody and Waite), and Taylor's series on [−π/2, π/2].
  constexpr double kPi[] = {0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2e037073p-68};
  constexpr double kRound = 0x1.8p52;
  constexpr auto kSeries = [] {
    std::array<double, 11> terms{1};
    for (int k = 1; k < 11; ++k) terms[k] = -terms[k - 1] / (2 * k * (2 * k + 1));
    return terms;
  }();
  const double* __restrict from = x.data();
  double* __restrict to = out.data();
  for (Eigen::Index i = 0, length = x.size(); i < length; ++i) {
    const double turns = (from[i] * std::numbers::inv_pi + phase + kRound) - kRound;
    const double sign = 1 - 2 * std::abs(turns - 2 * ((turns / 2 + kRound) - kRound));
    const double multiple = turns - phase;
    const double rest = from[i] - multiple * kPi[0] - multiple * kPi[1] - multiple * kPi[2];
    double sum = kSeries[10];
#pragma GCC unroll 10
    for (int k = 9; k >= 0; --k) sum = sum * (rest * rest) + kSeries[k];
    to[i] = sign * rest * sum;
  }
}

// By way of the vector exponential, but for small arguments, where that would cancel.
void hyperbolic_tangent(const Values& x, Values& out) {
  out = 1 - 2 / ((2 * x).exp() + 1);
  const double* __restrict from = x.data();
  double* __restrict to = out.data();
  for (Eigen::Index i = 0, length = x.size(); i < length; ++i) {
    const double square = from[i] * from[i];
    if (square < 1e-4)
      to[i] = from[i] * (1 - square * (1. / 3 - square * (2. / 15 - square * (17. / 315))));
  }
}

}  // namespace

// A slot is used again once its value has been read for the last time, to keep blocks in cache.
Program::Program(std::vector<Instruction> instructions, std::span<const int32_t> outputs,
                 int64_t columns)
    : instructions_(std::move(instructions)), targets_(instructions_.size()), columns_(columns) {
  const int32_t count = std::ssize(instructions_);
  std::vector<int32_t> last_read(count), free_slots;
  for (int32_t i = 0; i < count; ++i) {
    const Instruction& step = instructions_[i];
    if (operand_count(step.operation) >= 1) last_read[step.a] = i;
    if (operand_count(step.operation) == 2) last_read[step.b] = i;
  }
  for (int32_t output : outputs) last_read[output] = count;
  for (int32_t i = 0; i < count; ++i) {
    if (free_slots.empty()) free_slots.push_back(slots_++);
    targets_[i] = free_slots.back();
    free_slots.pop_back();
    Instruction& step = instructions_[i];
    const std::array operands{&step.a, &step.b};
    for (int32_t* operand : std::span(operands).first(operand_count(step.operation))) {
      if (last_read[*operand] == i) {
        free_slots.push_back(targets_[*operand]);
        last_read[*operand] = count;  // a and b may be the same
      }
      *operand = targets_[*operand];
    }
  }
  for (int32_t output : outputs) output_slots_.push_back(targets_[output]);
}

bool Program::evaluate(const Points& points, double floor, Rows<double> out, Job& job) const {
  return for_each_block(points, floor, job, [&](const Block& block, int64_t first, int rows) {
    for (int64_t k = 0; k < outputs(); ++k) std::copy_n(block.output(k), rows, out[k] + first);
  });
}

bool Program::for_each_block(const Points& points, double floor, Job& job,
                             const std::function<void(const Block&, int64_t, int)>& use) const {
  // A task has enough arithmetic to be worth starting a thread for.
  const int64_t task_rows = kBlockRows * (1 + 4096 / std::ssize(instructions_));
  std::vector<std::unique_ptr<Block>> blocks(job.threads());
  job.for_each((points.rows + task_rows - 1) / task_rows, [&](int64_t task, int worker) {
    if (!blocks[worker]) blocks[worker] = std::make_unique<Block>(*this, floor);
    const int64_t end = std::min(points.rows, (task + 1) * task_rows);
    for (int64_t first = task * task_rows; first < end; first += kBlockRows) {
      const int rows = std::min<int64_t>(kBlockRows, end - first);
      blocks[worker]->run(points, first, rows);
      use(*blocks[worker], first, rows);
    }
  });
  return std::ranges::any_of(blocks, [](const auto& block) { return block && block->met_floor(); });
}

Block::Block(const Program& program, double floor)
    : program_(program), floor_(floor), slots_(new Slot[program.slots_]) {}

void Block::run(const Points& points, int64_t first, int rows) {
  length_ = (rows + 7) / 8 * 8;
  const int32_t* target = program_.targets_.data();
  for (const Instruction& step : program_.instructions_) {
    const int operands = operand_count(step.operation);
    const Values a(slots_[operands >= 1 ? step.a : 0].values, length_);
    const Values b(slots_[operands == 2 ? step.b : 0].values, length_);
    Values out(slots_[*target++].values, length_);
    switch (step.operation) {
      using enum Operation;
      case kColumn: {
        const char* start = points.data + first * points.row_bytes + step.a * points.column_bytes;
        const auto read = points.single ? read_column<float> : read_column<double>;
        read(start, points.row_bytes, rows, step, out.data());
        std::fill(out.data() + rows, out.data() + length_, out[rows - 1]);
        break;
      }
      case kFloor:
        met_floor_ |= a.minCoeff() < floor_;
        out = a.max(floor_);
        break;
        // clang-format off
      case kConstant: out.setConstant(step.shift); break;
      case kAffine: out = a * step.scale + step.shift; break;
      case kSqrt: square_root(a, out); break;
      case kReciprocal: out = a.inverse(); break;
      case kExp: out = a.exp(); break;
      case kExpm1: out = a.expm1(); break;
      case kLog: out = a.log(); break;
      case kLog1p: out = a.log1p(); break;
      case kSin: sine(a, 0, out); break;
      case kCos: sine(a, 0.5, out); break;
      case kTanh: hyperbolic_tangent(a, out); break;
      case kArctan: out = a.atan(); break;
      case kArcsinh: out = a.unaryExpr([](double v) { return std::asinh(v); }); break;
      case kErf: out = a.unaryExpr([](double v) { return std::erf(v); }); break;
      case kAddScaled: out = a + b * step.scale; break;
      case kMultiply: out = a * b; break;
      case kMinimum: out = a.min(b); break;
      case kBelow: out = (a < b).cast<double>(); break;
        // clang-format on
    }
  }
}

}  // namespace zfree::score
