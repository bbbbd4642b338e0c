#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <utility>

namespace zfree {

// A growing array of word ids. It uses realloc, which moves a large block's pages without copying
// them. A std::vector would hold the old and the new block at once, and zero what it adds.
class TokenBuffer {
 public:
  TokenBuffer() = default;
  TokenBuffer(TokenBuffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  ~TokenBuffer() { std::free(data_); }

  // Adds `count` unset ids, and returns the first.
  uint32_t* extend(size_t count) {
    if (size_ + count > capacity_) {
      const size_t capacity = std::max(size_ + count, capacity_ + capacity_ / 4);
      void* grown = std::realloc(data_, capacity * sizeof(uint32_t));
      if (grown == nullptr) throw std::bad_alloc();
      data_ = static_cast<uint32_t*>(grown);
      capacity_ = capacity;
    }
    return data_ + std::exchange(size_, size_ + count);
  }

  std::span<uint32_t> view() const { return {data_, size_}; }
  size_t size() const { return size_; }

 private:
  uint32_t* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace zfree
