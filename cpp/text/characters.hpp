// What the tokenizer needs to know of Unicode.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

namespace zfree {

enum class Kind : uint8_t {
  kSpace,      // also control characters
  kLetter,     // also digits
  kMark,       // belongs to the character before it
  kInvisible,  // a soft hyphen, a direction mark, a variation selector
  kSingle,     // punctuation, symbols, and the letters of scripts that have no spaces
  kKatakana,
  kFlag,  // half of a flag
};

inline constexpr char32_t kLastCode = 0x10FFFF;

// The kind of each code point up to kLastCode.
const Kind* character_kinds();

struct Character {
  char32_t code;
  size_t bytes;
};

// The character at `at`. Bytes that are not UTF-8 give some character, and are never overrun.
inline Character character_at(std::string_view text, size_t at) {
  const uint8_t lead = text[at];
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = std::min<size_t>(2 + (lead >= 0xE0) + (lead >= 0xF0), text.size() - at);
  char32_t code = lead & (0x7F >> bytes);
  for (size_t i = 1; i < bytes; ++i) code = code << 6 | (text[at + i] & 0x3F);
  return {std::min(code, kLastCode), bytes};
}

inline bool is_ascii(std::string_view text) {
  uint8_t all = 0;
  for (const char byte : text) all |= byte;
  return all < 0x80;
}

}  // namespace zfree
