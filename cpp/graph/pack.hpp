// One vector register of doubles. Eigen 3.4 does not vectorise `select`, which the L1 steps are
// made of, so they use the vector type that GCC and Clang share.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace zfree::graph {

inline constexpr int kLanes = std::max(2, EIGEN_MAX_STATIC_ALIGN_BYTES / 8);
using Pack = double __attribute__((vector_size(8 * kLanes)));

// Doubles that begin on the boundary of a Pack.
using Doubles = std::vector<double, Eigen::aligned_allocator<double>>;

constexpr int64_t whole_packs(int64_t size) { return (size + kLanes - 1) / kLanes * kLanes; }

inline Pack load(const double* from) {
  Pack pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

inline void store(double* to, Pack pack) { std::memcpy(to, &pack, sizeof pack); }

inline Pack larger(Pack a, Pack b) { return a > b ? a : b; }

inline Pack root(Pack pack) {
  for (int lane = 0; lane < kLanes; ++lane) pack[lane] = std::sqrt(pack[lane]);
  return pack;
}

// Bit i says whether values[i] is not zero, for i < count ≤ 64. Zeros pad them to whole packs.
inline uint64_t nonzero_mask(const double* values, int count) {
  using Bits = uint64_t __attribute__((vector_size(sizeof(Pack))));
  Bits bits, found = {};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = uint64_t{1} << lane;
  for (int at = 0; at < count; at += kLanes, bits <<= kLanes) {
    found |= load(values + at) != 0 ? bits : Bits{};
  }
  uint64_t mask = 0;
  for (int lane = 0; lane < kLanes; ++lane) mask |= found[lane];
  return mask;
}

inline double sum(Pack pack) {
  double total = 0;
  for (int lane = 0; lane < kLanes; ++lane) total += pack[lane];
  return total;
}

inline double largest(Pack pack) {
  double most = pack[0];
  for (int lane = 1; lane < kLanes; ++lane) most = std::max(most, pack[lane]);
  return most;
}

}  // namespace zfree::graph
