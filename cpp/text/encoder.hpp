// Turns batches of documents into word ids in one pass, and at the end renumbers them by frequency.
//
// Threads take pieces of a batch and only read the shared vocabulary. Each piece keeps the words
// that were not there, and those are added in the pieces' order. So there is one vocabulary and no
// lock, and the result does not depend on the number of threads.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/threads.hpp"
#include "text/token_buffer.hpp"
#include "text/vocabulary.hpp"

namespace zfree {

// Document d is the strings from bounds[d] to bounds[d + 1]. They are texts to split, or tokens.
struct Batch {
  std::string_view data;
  std::span<const int64_t> starts, ends, bounds;
  bool split;

  int64_t documents() const { return std::ssize(bounds) - 1; }
  std::string_view string(int64_t i) const {
    return {data.data() + starts[i], static_cast<size_t>(ends[i] - starts[i])};
  }
};

class Encoder {
 public:
  // Maps words, each followed by a line feed, to their normal forms in the same layout.
  using Fold = std::function<std::string(const std::string&)>;

  struct Words {
    std::vector<std::string_view> spellings;  // by falling count, then by first occurrence
    std::vector<int64_t> counts;
  };

  // Past `max_words`, the rarer half of the words is dropped, with their tokens so far.
  Encoder(size_t max_words, bool at_spaces) : max_words_(max_words), at_spaces_(at_spaces) {}

  void add(const Batch& batch, Job& job);

  // Hands over the tokens added since the last call.
  TokenBuffer take() { return std::move(tokens_); }

  // Renumbers all tokens that were taken, in place, and moves them over those of dropped words.
  // Words that `fold` makes equal become one. It may be empty. Nothing can be added afterwards.
  Words finish(std::span<uint32_t> tokens, const Fold& fold, Job& job);

  const std::vector<int64_t>& offsets() const { return offsets_; }
  int64_t bytes() const { return sizeof(Id) * offsets_.back() + sizeof(int64_t) * offsets_.size(); }
  int64_t dropped_tokens() const { return dropped_tokens_; }

 private:
  using Id = Vocabulary::Id;
  struct Piece;

  void add_pieces(const Batch& batch, std::span<Piece> pieces, Job& job);
  void drop_rare_words();
  std::vector<Id> merge_spellings(const Fold& fold, Job& job);
  void renumber(std::span<uint32_t> tokens, std::span<const Id> new_ids, Job& job);

  const size_t max_words_;
  const bool at_spaces_;  // see Tokenizer
  Vocabulary vocabulary_;
  std::vector<int64_t> counts_;  // 0 for an id that is free
  // A dropped word's id is used again. Its tokens before this position are the old word's.
  std::vector<int64_t> valid_from_;
  int64_t dropped_tokens_ = 0;
  TokenBuffer tokens_;
  std::vector<int64_t> offsets_{0};
  bool finished_ = false;
};

}  // namespace zfree
