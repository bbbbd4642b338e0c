#pragma once

#include <cstdint>

namespace zfree {

// Scrambles two numbers into one (the SplitMix64 finaliser), to give each stream its own seed.
constexpr uint64_t mix(uint64_t a, uint64_t b) {
  uint64_t z = a + 0x9e3779b97f4a7c15 * (b + 1);
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// Wang Yi's wyrand: one multiplication a draw, and the same numbers on every platform.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint64_t bits() {
    state_ += 0xa0761d6478bd642f;
    const __uint128_t product = static_cast<__uint128_t>(state_) * (state_ ^ 0xe7037ed1a0b428db);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  }

  // Uniform on 0 … limit − 1.
  uint64_t below(uint64_t limit) { return (static_cast<__uint128_t>(bits()) * limit) >> 64; }

  // Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

}  // namespace zfree
