// Functions of a row, as straight-line code that runs on a block of rows at a time.
//
// Python differentiates a family's statistics and sends the result as instructions. Each runs over
// a whole block, so interpreting it costs little beside its vector arithmetic.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/rows.hpp"
#include "common/threads.hpp"

namespace zfree::score {

// Operations are listed by how many earlier results they read: none, one (a), then two (a and b).
enum class Operation {
  kColumn,    // column a of X, times scale, plus shift
  kConstant,  // shift
  kAffine,    // a × scale + shift
  kFloor,     // a, or the floor if that is larger
  kSqrt,
  kReciprocal,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTanh,
  kArctan,
  kArcsinh,
  kErf,
  kAddScaled,  // a + b × scale
  kMultiply,
  kMinimum,
  kBelow,  // 1 if a < b, or else 0
};

inline constexpr std::array kOperationNames{
    "column",  "constant", "affine",     "floor",    "sqrt",    "reciprocal", "exp",
    "expm1",   "log",      "log1p",      "sin",      "cos",     "tanh",       "arctan",
    "arcsinh", "erf",      "add_scaled", "multiply", "minimum", "below"};

constexpr int operand_count(Operation operation) {
  return (operation >= Operation::kAffine) + (operation >= Operation::kAddScaled);
}

struct Instruction {
  Operation operation;
  int32_t a, b;  // earlier instructions
  double scale, shift;
};

// A user's X, as it lies in memory: float or double, with any strides.
struct Points {
  const char* data;
  int64_t rows, row_bytes, column_bytes;
  bool single;
};

inline constexpr int kBlockRows = 256;

class Block;

class Program {
 public:
  Program(std::vector<Instruction> instructions, std::span<const int32_t> outputs, int64_t columns);

  int64_t columns() const { return columns_; }
  int64_t outputs() const { return std::ssize(output_slots_); }

  // Runs on each block of rows, on the job's threads, and calls use(block, first row, rows).
  // Returns whether any value was raised to the floor.
  bool for_each_block(const Points& points, double floor, Job& job,
                      const std::function<void(const Block&, int64_t, int)>& use) const;

  // The same, to fill out[k][i] with output k at row i.
  bool evaluate(const Points& points, double floor, Rows<double> out, Job& job) const;

 private:
  friend class Block;
  std::vector<Instruction> instructions_;  // here their operands are slots
  std::vector<int32_t> targets_, output_slots_;
  int32_t slots_ = 0;
  int64_t columns_;
};

// One thread's values of a program on up to kBlockRows rows.
class Block {
 public:
  Block(const Program& program, double floor);

  // The last row is repeated to fill a whole number of vectors.
  void run(const Points& points, int64_t first, int rows);

  int length() const { return length_; }
  const double* output(int64_t k) const { return slots_[program_.output_slots_[k]].values; }
  bool met_floor() const { return met_floor_; }

  // The spare cache line keeps slots from sharing cache sets.
  struct alignas(64) Slot {
    double values[kBlockRows + 8];
  };

 private:
  const Program& program_;
  const double floor_;
  std::unique_ptr<Slot[]> slots_;
  int length_ = 0;
  bool met_floor_ = false;
};

}  // namespace zfree::score
