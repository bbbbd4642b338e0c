#include "embedding/lane.hpp"

#include <numeric>

namespace zfree::embedding {
namespace {

// SGD forgets. A text longer than this is visited in shuffled chunks, or its end would outweigh
// its beginning.
constexpr size_t kLongText = 8192, kChunk = 512;

// Numbers below 2³¹ that depend only on their index, so that a loop over them vectorises.
struct Draws {
  uint32_t index, key, shift;

  uint32_t next() {
    uint32_t x = index++ * 0x9e3779b9u;
    x = (x ^ (x >> 16) ^ key) * 0x21f0aaadu;
    x = (x ^ (x >> 15)) * 0x735a2d97u;
    return ((x ^ (x >> 15)) + shift) >> 1;
  }
};

// Appends the survivors among target_at(0 … count − 1), without a branch. Looking up and packing
// are separate loops: a load can have to wait until the address of every earlier store is known.
template <class TargetAt>
[[gnu::noinline]] Draws subsample(Queue& queue, size_t count, TargetAt target_at, Draws draws) {
  const size_t room = queue.length + count + 4 * kMaxSpan;
  if (queue.ids.size() < room) queue.ids.resize(room);
  WordId* end = queue.ids.data() + queue.length;
  for (size_t first = 0; first < count; first += 64) {
    const int size = std::min<size_t>(64, count - first);
    uint32_t bars[64];
    for (int i = 0; i < (size + 15) / 16 * 16; ++i) bars[i] = draws.next();
    WordId ids[64];
    uint64_t kept = 0;
    for (int i = size - 1; i >= 0; --i) {
      const Target target = target_at(first + i);
      ids[i] = target.id;
      kept += kept + (bars[i] < target.keep);
    }
    for (int i = 0; i < size; ++i, kept >>= 1) {
      *end = ids[i];
      end += kept & 1;
    }
  }
  queue.length = end - queue.ids.data();
  return draws;
}

}  // namespace

// The first `overlap` tokens belong to another chunk, and only begin n-grams.
void Sampler::append(Lane& lane, std::span<const uint32_t> tokens, size_t overlap, uint64_t seed) {
  // From pass to pass each draw moves by the golden ratio, which spreads its values evenly.
  Draws draws{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32),
              static_cast<uint32_t>(lane.pass) * 0x9e3779b9u};
  const std::span<const Target> lexicon = texts_.lexicon;
  const auto own = tokens.subspan(overlap);
  draws = subsample(
      lane.words, own.size(), [=](size_t i) { return Texts::look_up(lexicon, own[i]); }, draws);

  if (const auto& table = network_.ngrams) {
    keys_.clear();
    append_ngram_keys(tokens.first(overlap), lexicon, network_.ngram_order, keys_);
    const size_t repeated = keys_.size();
    keys_.clear();
    append_ngram_keys(tokens, lexicon, network_.ngram_order, keys_);
    for (uint64_t key : keys_) table->expect(key);
    const auto keys = std::span(keys_).subspan(repeated);
    subsample(lane.ngrams, keys.size(), [&](size_t i) { return table->find(keys[i]); }, draws);
  }
}

void Sampler::fill(Lane& lane, uint64_t seed) {
  const auto tokens = texts_[lane.text];
  lane.words.position = lane.words.length = lane.ngrams.position = lane.ngrams.length = 0;

  if (tokens.size() <= kLongText) {
    append(lane, tokens, 0, seed);
  } else {
    chunks_.resize((tokens.size() + kChunk - 1) / kChunk);
    std::iota(chunks_.begin(), chunks_.end(), 0);
    Random shuffler(seed + lane.pass);
    for (size_t i = chunks_.size(); i > 1; --i)
      std::swap(chunks_[i - 1], chunks_[shuffler.below(i)]);
    for (size_t chunk : chunks_) {
      const size_t begin = chunk * kChunk, overlap = chunk > 0 ? 2 : 0;
      const size_t length = std::min(kChunk, tokens.size() - begin);
      append(lane, tokens.subspan(begin - overlap, length + overlap), overlap, mix(seed, chunk));
      job_.advance();
    }
  }

  if (lane.vector && lane.done()) {  // a text of common words still gets a vector
    const auto word_at = [&](size_t i) {
      const Target word = Texts::look_up(texts_.lexicon, tokens[i]);
      return word.known() ? Target::kept_with(word.id, 1) : word;
    };
    subsample(lane.words, tokens.size(), word_at, {});
  }
}

}  // namespace zfree::embedding
