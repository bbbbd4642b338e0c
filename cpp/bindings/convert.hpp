// Turns Python's arguments into what kernels take, with checks: views of arrays, and a Job.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "common/rows.hpp"
#include "common/threads.hpp"

namespace zfree {

namespace py = pybind11;

inline constexpr int64_t kAnySize = -1;

// Raises ValueError unless the condition holds.
inline void require(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

namespace detail {

[[noreturn]] inline void refuse(const char* name, const std::string& fault) {
  throw std::invalid_argument(std::string(name) + " " + fault);
}

// The array's memory, never a copy. It must be writable unless T is const.
template <class T>
T* data_of(const py::array& array, const char* name, std::initializer_list<int64_t> shape) {
  const auto dtype = py::dtype::of<std::remove_const_t<T>>();
  if (!array.dtype().equal(dtype)) {
    refuse(name, py::str("must hold {}, not {}").format(dtype, array.dtype()));
  }
  bool fits = array.ndim() == std::ssize(shape);
  for (py::ssize_t axis = 0; fits && axis < array.ndim(); ++axis) {
    fits = shape.begin()[axis] == kAnySize || shape.begin()[axis] == array.shape(axis);
  }
  if (!fits) {
    py::list sizes;
    for (int64_t size : shape) sizes.append(size == kAnySize ? "any" : std::to_string(size));
    refuse(name, py::str("must have shape ({}), not {}")
                     .format(py::str(", ").attr("join")(sizes), array.attr("shape")));
  }
  const py::ssize_t last = array.ndim() - 1, item = sizeof(T);
  const bool packed = array.shape(last) == 1 || array.strides(last) == item;
  const bool aligned = reinterpret_cast<uintptr_t>(array.data()) % alignof(T) == 0 &&
                       (array.shape(0) == 1 || array.strides(0) % item == 0);
  if (array.size() > 0 && !(packed && aligned)) refuse(name, "must have contiguous, aligned rows");
  if (!std::is_const_v<T> && !array.writeable()) refuse(name, "is read-only");
  return static_cast<T*>(const_cast<void*>(array.data()));
}

}  // namespace detail

// Views live no longer than the array. Write `as_span<const double>` for an input.
template <class T>
std::span<T> as_span(const py::array& array, const char* name, int64_t size = kAnySize) {
  return {detail::data_of<T>(array, name, {size}), static_cast<size_t>(array.size())};
}

template <class T>
Rows<T> as_rows(const py::array& array, const char* name, int64_t rows = kAnySize,
                int64_t columns = kAnySize) {
  T* data = detail::data_of<T>(array, name, {rows, columns});
  return {data, array.shape(0), array.shape(1), array.strides(0) / py::ssize_t{sizeof(T)}};
}

// Calls kernel(job) without the GIL. The job hears Ctrl-C, and tells `progress` (None, or a
// callable) how many more units of work are done.
template <class Kernel>
auto run_kernel(int threads, py::handle progress, Kernel&& kernel) {
  require(threads >= 1, "threads must be at least 1");
  Job job(threads, [progress](int64_t newly_done) {
    py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(newly_done);
  });
  py::gil_scoped_release no_gil;
  return kernel(job);
}

}  // namespace zfree
