#pragma once

#include <cstdint>

namespace zfree {

// A view of a row-major matrix that someone else owns. Offsets are 64-bit.
template <class T>
struct Rows {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;  // elements from one row to the next

  T* operator[](int64_t row) const { return data + row * stride; }
  Rows slice(int64_t first, int64_t count) const {
    return {(*this)[first], count, columns, stride};
  }
  operator Rows<const T>() const { return {data, rows, columns, stride}; }
};

}  // namespace zfree
