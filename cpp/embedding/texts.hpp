// An encoded corpus as one model sees it: which words it knows, and how often each is kept.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "embedding/weights.hpp"

namespace zfree::embedding {

// A word or n-gram that the model predicts.
struct Target {
  WordId id = 0;
  uint32_t keep = 0;  // the chance of surviving subsampling, out of 2³¹; zero if unknown

  static Target kept_with(WordId id, double chance) {
    return {id,
            chance < 1 ? 1 + static_cast<uint32_t>(chance > 0 ? chance * 0x1p31 : 0) : 1u << 31};
  }
  bool known() const { return keep != 0; }
};

// Tokens and offsets can be gigabytes on disk, so each is checked when it is read.
struct Texts {
  std::span<const uint32_t> tokens;
  std::span<const int64_t> offsets;
  std::vector<Target> lexicon;  // for each distinct token

  int64_t size() const { return std::ssize(offsets) - 1; }

  std::span<const uint32_t> operator[](int64_t text) const {
    const int64_t begin = offsets[text], end = offsets[text + 1];
    if (begin < 0 || end < begin || end > std::ssize(tokens)) {
      throw std::invalid_argument("text " + std::to_string(text) + " has offsets out of range");
    }
    return tokens.subspan(begin, end - begin);
  }

  static Target look_up(std::span<const Target> lexicon, uint32_t token) {
    if (token >= lexicon.size())
      throw std::invalid_argument("a token is not in the corpus's words");
    return lexicon[token];
  }

  bool has_known_word(int64_t text) const {
    for (uint32_t token : (*this)[text]) {
      if (look_up(lexicon, token).known()) return true;
    }
    return false;
  }
};

}  // namespace zfree::embedding
