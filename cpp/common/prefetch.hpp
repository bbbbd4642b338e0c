#pragma once

namespace zfree {

// Asks for a cache line. The empty statement keeps GCC from deleting a function that only does
// this.
[[gnu::always_inline]] inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace zfree
