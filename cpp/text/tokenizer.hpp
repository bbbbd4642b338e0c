// Splits UTF-8 text into tokens. docs/reference/corpus.md states the rule.
//
// The work has two levels. Bit masks over 64 bytes at a time cut the text into stretches, with no
// branch for each byte. A stretch of ASCII is one token. Any other is split a character at a time.
// Only ASCII is lower-cased here: the rest is folded later, once for each distinct word.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zfree {

class Tokenizer {
 public:
  // The bytes that may be read from the start of any token.
  static constexpr size_t kReadable = 16;
  static constexpr size_t kSpare = 18;  // more tokens than 64 bytes of prose hold
  static constexpr size_t kMaxTextBytes = size_t{1} << 31;

  struct Token {
    uint32_t start, end;
  };

  // With `at_spaces` it splits as Python's str.split does, and changes no letter.
  explicit Tokenizer(bool at_spaces) : at_spaces_(at_spaces) {}

  void start(std::string_view text);

  // The next tokens, a few hundred at most times. There may be none before the text is done.
  std::span<const Token> next();
  bool done() const { return position_ > size_; }

  std::string_view operator[](Token token) const {
    return {text() + token.start, token.end - token.start};
  }

 private:
  static constexpr size_t kBlock = 64;
  static constexpr size_t kWindow = 32 * kBlock;

  const char* text() const { return padded_.data() + 1; }
  void split(Token stretch);
  void split_at_spaces(Token stretch);

  const bool at_spaces_;
  std::string padded_;  // the lower-cased text, between spaces
  size_t size_ = 0;
  size_t position_ = 0;
  uint64_t was_solid_ = 0, was_glued_ = 0;  // of the byte before position_
  uint32_t open_start_ = 0;                 // of the stretch that holds that byte
  bool open_is_ascii_ = true;
  Token stretches_[kWindow + 1 + kSpare];
  std::vector<Token> tokens_;
};

// The token without invisible characters, with ' for ’, and with U+FFFD for a lone surrogate.
std::string plain_spelling(std::string_view token);

}  // namespace zfree
