#include "text/encoder.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "text/characters.hpp"
#include "text/tokenizer.hpp"

namespace zfree {
namespace {

constexpr int64_t kPieceBytes = 1 << 16;
constexpr size_t kPiecesAtOnce = 64;
constexpr size_t kLookAhead = 128;  // slots fetched before the first is needed
constexpr size_t kRenumberBlock = 1 << 18;

static_assert(Tokenizer::kReadable >= Vocabulary::kKeyReads);

}  // namespace

// A run of documents that one thread encodes.
struct Encoder::Piece {
  static constexpr Id kNew = Vocabulary::kMaxSize;  // flags an id of `new_words`

  int64_t first = 0, last = 0;
  TokenBuffer tokens;
  std::vector<int64_t> ends;
  Vocabulary new_words;
  std::vector<Id> shared_ids;  // of new_words
  int64_t position = 0;        // of its first token in the corpus

  Id shared(Id id) const { return id & kNew ? shared_ids[id ^ kNew] : id; }

  template <class Word, class MakeKey>
  void look_up(const Vocabulary& known, size_t count, Word word, MakeKey make_key) {
    Id* out = tokens.extend(count);
    for (size_t done = 0; done < count; done += kLookAhead) {
      const size_t size = std::min(kLookAhead, count - done);
      for (size_t i = 0; i < size; ++i) known.prefetch(keys[i] = make_key(word(done + i)));
      for (size_t i = 0; i < size; ++i) {
        const Id id = known.find(keys[i], word(done + i));
        *out++ = id != Vocabulary::kMissing ? id : kNew | new_words.add(keys[i], word(done + i));
      }
    }
  }

  void encode_texts(const Batch& batch, bool at_spaces, const Vocabulary& known, Job& job) {
    Tokenizer tokenizer(at_spaces);
    for (int64_t document = first; document < last; ++document) {
      for (int64_t s = batch.bounds[document]; s < batch.bounds[document + 1]; ++s) {
        const std::string_view text = batch.string(s);
        for (tokenizer.start(text); !tokenizer.done();) {
          const auto found = tokenizer.next();
          look_up(
              known, found.size(), [&](size_t i) { return tokenizer[found[i]]; },
              [](std::string_view word) { return Vocabulary::padded_key(word); });
          if (text.size() > kPieceBytes) job.advance();
        }
      }
      ends.push_back(tokens.size());
    }
  }

  void encode_tokens(const Batch& batch, const Vocabulary& known, Job& job) {
    const auto make_key = [end = batch.data.data() + batch.data.size()](std::string_view word) {
      const bool padded = static_cast<size_t>(end - word.data()) >= Vocabulary::kKeyReads;
      return padded ? Vocabulary::padded_key(word) : Vocabulary::key(word);
    };
    for (int64_t s = batch.bounds[first]; s < batch.bounds[last]; s += kPieceBytes) {
      const size_t count = std::min(kPieceBytes, batch.bounds[last] - s);
      look_up(known, count, [&](size_t i) { return batch.string(s + i); }, make_key);
      job.advance();
    }
    for (int64_t d = first; d < last; ++d)
      ends.push_back(batch.bounds[d + 1] - batch.bounds[first]);
  }

  Vocabulary::Key keys[kLookAhead];
};

void Encoder::add(const Batch& batch, Job& job) {
  if (finished_) throw std::invalid_argument("The encoder has finished.");
  for (int64_t document = 0; document < batch.documents();) {
    std::vector<Piece> pieces;
    // At the start most words are new, and adding them is serial. So begin with few pieces.
    const size_t wanted = std::min<size_t>(kPiecesAtOnce, 2 + offsets_.back() / (kPieceBytes / 4));
    while (pieces.size() < wanted && document < batch.documents()) {
      Piece& piece = pieces.emplace_back();
      piece.first = document;
      for (int64_t bytes = 0; bytes < kPieceBytes && document < batch.documents(); ++document) {
        const int64_t first = batch.bounds[document], last = batch.bounds[document + 1];
        bytes += 1 + (first < last ? last - first + batch.ends[last - 1] - batch.starts[first] : 0);
      }
      piece.last = document;
    }
    add_pieces(batch, pieces, job);
    if (vocabulary_.size() > max_words_) drop_rare_words();
  }
}

void Encoder::add_pieces(const Batch& batch, std::span<Piece> pieces, Job& job) {
  job.for_each(std::ssize(pieces), [&](int64_t task, int) {
    if (batch.split) return pieces[task].encode_texts(batch, at_spaces_, vocabulary_, job);
    pieces[task].encode_tokens(batch, vocabulary_, job);
  });

  const int64_t first_position = offsets_.back();
  for (Piece& piece : pieces) {
    piece.position = offsets_.back();
    for (const int64_t end : piece.ends) offsets_.push_back(piece.position + end);
    piece.shared_ids.resize(piece.new_words.size());
    for (Id id = 0; id < piece.new_words.size(); ++id) {
      piece.shared_ids[id] = vocabulary_.add(piece.new_words[id]);
      if (id % 4096 == 4095) job.advance();
    }
  }
  counts_.resize(vocabulary_.id_limit());

  // One thread counts while the others copy.
  Id* const out = tokens_.extend(offsets_.back() - first_position);
  const auto count_or_copy = [&](int64_t task, int) {
    if (task == 0) {
      for (const Piece& piece : pieces) {
        for (const Id id : piece.tokens.view()) ++counts_[piece.shared(id)];
      }
      return;
    }
    const Piece& piece = pieces[task - 1];
    Id* to = out + (piece.position - first_position);
    for (const Id id : piece.tokens.view()) *to++ = piece.shared(id);
  };
  if (pieces.size() > 1) return job.for_each(1 + std::ssize(pieces), count_or_copy);
  for (const int task : {0, 1}) count_or_copy(task, 0);
}

void Encoder::drop_rare_words() {
  std::vector<Id> ids;
  for (Id id = 0; id < counts_.size(); ++id) {
    if (counts_[id] > 0) ids.push_back(id);
  }
  const auto rare_end = ids.end() - (max_words_ + 1) / 2;
  std::nth_element(ids.begin(), rare_end, ids.end(), [&](Id a, Id b) {
    return counts_[a] != counts_[b] ? counts_[a] < counts_[b] : a > b;
  });
  ids.erase(rare_end, ids.end());
  std::sort(ids.rbegin(), ids.rend());  // nth_element's order differs between libraries
  valid_from_.resize(counts_.size());
  for (const Id id : ids) {
    dropped_tokens_ += std::exchange(counts_[id], 0);
    valid_from_[id] = offsets_.back();
  }
  vocabulary_.remove(ids);
}

Encoder::Words Encoder::finish(std::span<uint32_t> tokens, const Fold& fold, Job& job) {
  if (std::exchange(finished_, true)) throw std::invalid_argument("The encoder has finished.");
  if (std::ssize(tokens) != offsets_.back()) throw std::invalid_argument("Tokens are missing.");
  const std::vector<Id> merged = merge_spellings(fold, job);

  struct Ranked {
    int64_t count;
    Id id;
  };
  std::vector<Ranked> order;
  order.reserve(counts_.size());
  std::vector<bool> listed(counts_.size());
  for (const Id id : merged) {
    if (counts_[id] > 0 && !listed[id]) order.push_back({counts_[id], id});
    listed[id] = true;
  }
  size_t steps = 0;  // Millions of words take a second.
  const auto step = [&] {
    if (++steps % kRenumberBlock == 0) job.advance();
  };
  std::stable_sort(order.begin(), order.end(), [&](Ranked a, Ranked b) {
    step();
    return a.count > b.count;
  });

  Words words;
  std::vector<Id> ranks(counts_.size(), Vocabulary::kMissing);
  for (const auto [count, id] : order) {
    step();
    ranks[id] = words.counts.size();
    words.spellings.push_back(vocabulary_[id]);
    words.counts.push_back(count);
  }
  std::vector<Id> new_ids(merged.size());
  for (size_t id = 0; id < merged.size(); ++id) new_ids[id] = ranks[merged[id]];
  renumber(tokens, new_ids, job);
  return words;
}

// For each id, the id of its normal form, to which its count is moved.
std::vector<Encoder::Id> Encoder::merge_spellings(const Fold& fold, Job& job) {
  std::vector<Id> merged(counts_.size());
  std::iota(merged.begin(), merged.end(), Id{0});
  if (!fold) return merged;
  std::vector<std::pair<Id, int64_t>> wide;  // ids, and their counts before any is moved
  for (const Id id : merged) {
    if (!is_ascii(vocabulary_[id])) wide.emplace_back(id, std::exchange(counts_[id], 0));
  }
  for (size_t first = 0, last = 0; first < wide.size(); job.advance()) {
    std::string lines;
    for (; last < wide.size() && lines.size() < kPieceBytes; ++last) {
      lines += plain_spelling(vocabulary_[wide[last].first]) + '\n';
    }
    const std::string folded = fold(lines);
    for (size_t at = 0; first < last; ++first) {
      const size_t end = folded.find('\n', at);
      if (end == folded.npos) throw std::invalid_argument("fold lost a word.");
      const Id normal = vocabulary_.add(std::string_view(folded).substr(at, end - at));
      counts_.resize(vocabulary_.id_limit());
      counts_[normal] += wide[first].second;
      merged[wide[first].first] = normal;
      at = end + 1;
    }
  }
  return merged;
}

void Encoder::renumber(std::span<uint32_t> tokens, std::span<const Id> new_ids, Job& job) {
  const auto checked = [&](Id id) {
    if (id >= new_ids.size()) throw std::invalid_argument("A token is not the encoder's.");
    return id;
  };
  if (valid_from_.empty()) {
    job.for_each((tokens.size() + kRenumberBlock - 1) / kRenumberBlock, [&](int64_t task, int) {
      const auto rest = tokens.subspan(task * kRenumberBlock);
      for (Id& id : rest.first(std::min(kRenumberBlock, rest.size()))) id = new_ids[checked(id)];
    });
    return;
  }
  valid_from_.resize(new_ids.size());
  int64_t from = 0, to = 0;
  for (int64_t& end : offsets_) {
    for (; from < end; ++from) {
      const Id id = checked(tokens[from]);
      if (from >= valid_from_[id]) tokens[to++] = new_ids[id];
      if (from % kRenumberBlock == 0) job.advance();
    }
    end = to;
  }
}

}  // namespace zfree
