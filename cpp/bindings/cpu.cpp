// Says which instruction levels this processor runs. Compiled for the baseline, so always safe.
#include <pybind11/pybind11.h>

PYBIND11_MODULE(_cpu, module) {
  pybind11::list levels;
  levels.append("baseline");
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  if (avx2) levels.append("avx2");
  if (avx512) levels.append("avx512");
#endif
  module.attr("levels") = levels;
}
