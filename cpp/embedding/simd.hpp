// One register of floats, and the few operations that the kernels need on it.
//
// These are the compiler's vector types, which GCC and Clang lower to any instruction set. Eigen's
// public interface has no shuffles, and summing many registers at once needs them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <utility>

#include "common/prefetch.hpp"

namespace zfree::embedding {

#if defined(__AVX512F__)
inline constexpr int kWidth = 16;
#elif defined(__AVX2__)
inline constexpr int kWidth = 8;
#else
inline constexpr int kWidth = 4;
#endif

inline constexpr int kRegisters = kWidth == 16 ? 32 : 16;

using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = int32_t __attribute__((vector_size(4 * kWidth)));

template <class Register = Floats>
Register load(const void* from) {
  Register value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Not memcpy, which may change anything, and so makes the compiler load every pointer again.
inline void store(float* to, Floats value) {
  typedef float Unaligned __attribute__((vector_size(4 * kWidth), aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = value;
}

// Makes the compiler load a value once, where it would rather fold a load into each use.
inline Floats in_register(Floats value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}

// Makes the compiler address a strip from one register. Left alone, it keeps an offset for each
// part, spills them, and so delays every store's address, which later loads may have to wait for.
template <class T>
T* in_register(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

inline Floats splat(float value) { return value - Floats{}; }

// first, first + 1, …
inline Ints count_from(int first) {
  static constexpr int32_t kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(kIndices) + first;
}

inline void prefetch_row(const float* row, int64_t width) {
  for (int64_t i = 0; i < width; i += 16) prefetch(row + i);
}

// Calls body.operator()<N>(offset) on strips of N registers that cover a row. N is a constant, so
// a strip stays in registers through a loop over other rows.
template <int N = 8, class Body>
[[gnu::always_inline]] inline void for_each_strip(int64_t width, Body&& body, int64_t offset = 0) {
  for (; width - offset >= N * kWidth; offset += N * kWidth) body.template operator()<N>(offset);
  if constexpr (N > 1) {
    if (offset < width) for_each_strip<N - 1>(width, body, offset);
  }
}

// N registers of a row.
template <int N>
struct Strip {
  Floats of[N] = {};

  Strip() = default;
  explicit Strip(const float* row) {
    row = in_register(row);
    for (int n = 0; n < N; ++n) of[n] = load(row + n * kWidth);
  }

  void add(const Strip& other) {
    for (int n = 0; n < N; ++n) of[n] += other.of[n];
  }
  void add(float scale, const Strip& other) {
    for (int n = 0; n < N; ++n) of[n] += scale * other.of[n];
  }
  void subtract(const Strip& other) {
    for (int n = 0; n < N; ++n) of[n] -= other.of[n];
  }
  void store_at(float* row) const {
    row = in_register(row);
    for (int n = 0; n < N; ++n) store(row + n * kWidth, of[n]);
  }
  // row += scale · this
  void add_to(float* row, float scale) const {
    row = in_register(row);
    for (int n = 0; n < N; ++n) store(row + n * kWidth, load(row + n * kWidth) + scale * of[n]);
  }
};

// to += scale · from
inline void add_scaled(float* to, float scale, const float* from, int64_t width) {
  for_each_strip(width, [=]<int N>(int64_t at) { Strip<N>(from + at).add_to(to + at, scale); });
}

// A register whose elements add up to a · b.
inline Floats products(const float* a, const float* b, int64_t width) {
  Floats sum{};
  for (int64_t i = 0; i < width; i += kWidth) sum += load(a + i) * load(b + i);
  return sum;
}

// Halves two registers of partial sums into one, which then holds parts of N totals. The first two
// rounds stay inside 128-bit blocks, where shuffles are cheapest.
template <int N>
Floats fold(Floats a, Floats b) {
  constexpr auto source = [](int i, int half) {
    if (N > 4) return (i / 4 * 2 + half) * 4 + i % 4;
    return (i % 4 / 2) * kWidth + i / 4 * 4 + i % 2 * 2 + half;
  };
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(a, b, source(I, 0)...) +
           __builtin_shufflevector(a, b, source(I, 1)...);
  }(std::make_integer_sequence<int, kWidth>{});
}

// Element i of the result is total i, for i < count. Each part holds kHeld totals already. Every
// total is added in the same order, wherever it stands.
template <int kHeld = 1, int N = kWidth>
[[gnu::always_inline]] inline Floats totals(const Floats* parts, int count = N) {
  if constexpr (N == kHeld) {
    return *parts;
  } else {
    const Floats rest =
        count > N / 2 ? totals<kHeld, N / 2>(parts + N / 2 / kHeld, count - N / 2) : Floats{};
    return fold<N>(totals<kHeld, N / 2>(parts, count), rest);
  }
}

inline float dot(const float* a, const float* b, int64_t width) {
  const Floats parts = products(a, b, width);
  return totals(&parts, 1)[0];
}

// eˣ to a relative 4e-6, with x held to [−30, 14]: products of six results stay normal floats.
inline Floats bounded_exp(Floats x) {
  x = x > 14.0f ? splat(14.0f) : x;
  x = x < -30.0f ? splat(-30.0f) : x;
  constexpr float kRound = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
  const Floats shifted = x * std::numbers::log2e_v<float> + kRound;
  const Floats r = x - (shifted - kRound) * std::numbers::ln2_v<float>, r2 = r * r;
  const Floats series =
      (1.0f + r) + r2 * ((0.5f + r * (1.0f / 6)) + r2 * (1.0f / 24 + r * (1.0f / 120)));
  using Bits = uint32_t __attribute__((vector_size(4 * kWidth)));
  return reinterpret_cast<Floats>(reinterpret_cast<Bits>(series) +
                                  (reinterpret_cast<Bits>(shifted) << 23));
}

// A sum of logarithms that takes almost none: it multiplies, and counts the powers of two.
class LogSum {
 public:
  void add_log_of(Floats positive) {
    const Ints bits = reinterpret_cast<Ints>(mantissas_ * positive);
    exponents_ += (bits >> 23) - 127;
    mantissas_ = reinterpret_cast<Floats>((bits & 0x007fffff) | 0x3f800000);
    if (++terms_ % (1 << 20) == 0) value();
  }

  double value() {
    for (int i = 0; i < kWidth; ++i) {
      sum_ += std::log(mantissas_[i]) + exponents_[i] * std::numbers::ln2;
    }
    mantissas_ = splat(1), exponents_ = Ints{};
    return sum_;
  }

 private:
  Floats mantissas_ = splat(1);
  Ints exponents_{};
  uint32_t terms_ = 0;
  double sum_ = 0;
};

}  // namespace zfree::embedding
