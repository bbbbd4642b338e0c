#include "text/tokenizer.hpp"

#include <bit>
#include <cstring>
#include <stdexcept>

#include "text/characters.hpp"

namespace zfree {
namespace {

constexpr char32_t kCurlyApostrophe = 0x2019;
// Normalising a run of marks takes quadratic time. No language has more (Unicode's UAX #15).
constexpr int kMaxMarks = 30;

// The compiler turns these into the vector instructions of any processor. A test gives 0 or -1.
using Bytes = int8_t __attribute__((vector_size(16)));

Bytes load(const char* at) {
  Bytes bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

Bytes digits(Bytes c) { return (c >= '0') & (c <= '9'); }
Bytes wordlike(Bytes c) { return (c < 0) | ((c >= 'a') & (c <= 'z')) | digits(c); }

// One bit for each byte of a test's result.
uint64_t bits(Bytes test) {
#ifdef __SSE2__
  using Chars = char __attribute__((vector_size(16)));
  return __builtin_ia32_pmovmskb128(std::bit_cast<Chars>(test));
#else
  uint64_t halves[2];
  std::memcpy(halves, &test, sizeof halves);
  const auto gather = [](uint64_t x) {
    return (x & 0x8040201008040201) * 0x0101010101010101 >> 56;
  };
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

struct Masks {
  uint64_t solid = 0;  // is no space
  uint64_t glued = 0;  // shares a stretch with a glued neighbour
  uint64_t wide = 0;   // is not ASCII
};

Masks classify(const char* block) {
  Masks masks;
  for (int at = 0; at < 64; at += 16) {
    const Bytes before = load(block + at - 1), c = load(block + at), after = load(block + at + 1);
    const Bytes solid = (c < 0) | ((c > ' ') & (c != 0x7F));
    const Bytes in_word = ((c == '\'') | (c == '_')) & wordlike(before) & wordlike(after);
    const Bytes in_number = ((c == '.') | (c == ',')) & digits(before) & digits(after);
    const Bytes may_take_a_mark = solid & (after < 0);
    masks.solid |= bits(solid) << at;
    masks.glued |= bits(wordlike(c) | in_word | in_number | may_take_a_mark) << at;
    masks.wide |= bits(c) << at;
  }
  return masks;
}

Masks classify_spaces(const char* block) {
  Masks masks;
  for (int at = 0; at < 64; at += 16) {
    const Bytes c = load(block + at);
    masks.solid |= bits(~(((c >= '\t') & (c <= '\r')) | ((c >= 0x1C) & (c <= ' ')))) << at;
    masks.wide |= bits(c) << at;
  }
  masks.glued = masks.solid;
  return masks;
}

bool is_wide_space(char32_t c) {
  return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
         c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

// Writes the position of each set bit to a field of successive tokens. Going on past the last bit,
// to a multiple of kSpare, costs less than the branch that would stop in time.
template <auto kField>
Tokenizer::Token* list_bits(uint64_t mask, uint32_t base, Tokenizer::Token* out) {
  Tokenizer::Token* const end = out + std::popcount(mask);
  while (out < end) {
    for (size_t i = 0; i < Tokenizer::kSpare; ++i, mask &= mask - 1) {
      out++->*kField = base + std::countr_zero(mask | uint64_t{1} << 63);
    }
  }
  return end;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Whether the character at `at`, which follows a word, joins it to another.
bool joins(std::string_view text, size_t at, Character c, const Kind* kinds) {
  const size_t after = at + c.bytes;
  if (after == text.size()) return false;
  if (c.code == '.' || c.code == ',') return is_digit(text[at - 1]) && is_digit(text[after]);
  return (c.code == '\'' || c.code == kCurlyApostrophe || c.code == '_') &&
         kinds[character_at(text, after).code] == Kind::kLetter;
}

// The end of a token whose first character, of the kind `first`, ends at `at`.
size_t token_end(std::string_view text, size_t at, Kind first, const Kind* kinds) {
  const bool is_run = first == Kind::kLetter || first == Kind::kKatakana;
  for (int marks = 0; at < text.size();) {
    const Character c = character_at(text, at);
    const Kind kind = kinds[c.code];
    if (kind == first && is_run) {
      marks = 0;
    } else if (kind == Kind::kMark) {
      if (++marks > kMaxMarks) break;
    } else if (kind == first && kind == Kind::kFlag) {
      first = Kind::kSingle;
    } else if (kind != Kind::kInvisible && !(first == Kind::kLetter && joins(text, at, c, kinds))) {
      break;
    }
    at += c.bytes;
  }
  return at;
}

}  // namespace

void Tokenizer::start(std::string_view text) {
  if (text.size() > kMaxTextBytes) throw std::invalid_argument("A text is longer than 2 GiB.");
  constexpr size_t kTail = kBlock + kReadable;
  if (padded_.size() < 1 + text.size() + kTail) padded_.assign(1 + text.size() + kTail, ' ');
  char* lower = padded_.data() + 1;
  const char to_lower = at_spaces_ ? 0 : 'a' - 'A';
  for (const char c : text) *lower++ = c + (static_cast<uint8_t>(c - 'A') < 26 ? to_lower : 0);
  std::memset(lower, ' ', kTail);
  size_ = text.size();
  position_ = was_solid_ = was_glued_ = 0;
}

std::span<const Tokenizer::Token> Tokenizer::next() {
  stretches_[0].start = open_start_;
  Token* starting = stretches_ + was_solid_;
  Token* ending = stretches_;
  uint64_t wide = was_solid_ && !open_is_ascii_;
  for (const size_t stop = position_ + kWindow; !done() && position_ < stop; position_ += kBlock) {
    const Masks masks =
        at_spaces_ ? classify_spaces(text() + position_) : classify(text() + position_);
    const uint64_t cuts = ~(masks.glued & (masks.glued << 1 | was_glued_));
    const uint32_t base = position_;
    starting = list_bits<&Token::start>(masks.solid & cuts, base, starting);
    ending = list_bits<&Token::end>((masks.solid << 1 | was_solid_) & cuts, base, ending);
    was_solid_ = masks.solid >> 63;
    was_glued_ = masks.glued >> 63;
    wide |= masks.wide;
  }
  if (was_solid_) open_start_ = ending->start;
  open_is_ascii_ = wide == 0;
  const std::span<const Token> stretches(stretches_, ending);
  if (wide == 0) return stretches;
  tokens_.clear();
  for (const Token stretch : stretches) split(stretch);
  return tokens_;
}

void Tokenizer::split(Token stretch) {
  uint64_t head;  // Most stretches are short and ASCII even here, and one load shows it.
  std::memcpy(&head, text() + stretch.start, sizeof head);
  if (stretch.end - stretch.start <= sizeof head && (head & 0x8080808080808080) == 0) {
    return tokens_.push_back(stretch);
  }
  if (at_spaces_) return split_at_spaces(stretch);
  const Kind* kinds = character_kinds();
  const std::string_view bounded(text(), stretch.end);
  for (uint32_t at = stretch.start; at < stretch.end;) {
    const Character c = character_at(bounded, at);
    const Kind kind = kinds[c.code];
    const uint32_t start = at;
    at += c.bytes;
    if (kind == Kind::kSpace || kind == Kind::kInvisible) continue;
    at = token_end(bounded, at, kind, kinds);
    tokens_.push_back({start, at});
  }
}

void Tokenizer::split_at_spaces(Token stretch) {
  const std::string_view bounded(text(), stretch.end);
  uint32_t start = stretch.start;
  for (uint32_t at = start; at < stretch.end;) {
    const Character c = character_at(bounded, at);
    if (is_wide_space(c.code)) {
      if (start < at) tokens_.push_back({start, at});
      start = at + c.bytes;
    }
    at += c.bytes;
  }
  if (start < stretch.end) tokens_.push_back({start, stretch.end});
}

std::string plain_spelling(std::string_view token) {
  const Kind* kinds = character_kinds();
  std::string plain;
  for (size_t at = 0; at < token.size();) {
    const Character c = character_at(token, at);
    if (c.code == kCurlyApostrophe) {
      plain += '\'';
    } else if (c.code >= 0xD800 && c.code < 0xE000) {
      plain += "\xEF\xBF\xBD";
    } else if (kinds[c.code] != Kind::kInvisible) {
      plain += token.substr(at, c.bytes);
    }
    at += c.bytes;
  }
  return plain;
}

}  // namespace zfree
