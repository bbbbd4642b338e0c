// N-grams are known by 64-bit keys, hashed from their words' ids. Saved models hold the keys, so
// the hash is part of the file format.
#pragma once

#include <bit>
#include <vector>

#include "common/prefetch.hpp"
#include "common/random.hpp"
#include "embedding/texts.hpp"

namespace zfree::embedding {

// Appends the key of each run of 2 … `order` known words. The order is at most 3.
inline void append_ngram_keys(std::span<const uint32_t> tokens, std::span<const Target> lexicon,
                              int order, std::vector<uint64_t>& keys) {
  uint64_t single = 0, pair = 0;  // the keys of the runs that end at the last token
  int64_t run = 0;
  for (uint32_t token : tokens) {
    const Target word = Texts::look_up(lexicon, token);
    run = word.known() ? run + 1 : 0;
    if (run >= 3 && order >= 3) keys.push_back(mix(pair, word.id));
    pair = mix(single, word.id);
    if (run >= 2) keys.push_back(pair);
    single = mix(0, word.id);
  }
}

// Finds an n-gram's target from its key, by linear probing.
class NgramTable {
 public:
  // N-gram i is target first_id + i.
  NgramTable(std::span<const uint64_t> keys, WordId first_id, std::span<const double> keep)
      : slots_(std::bit_ceil(2 * keys.size() + 1)) {
    for (size_t i = 0; i < keys.size(); ++i) {
      slots_[slot_of(keys[i])] = {keys[i], Target::kept_with(first_id + i, keep[i])};
    }
  }

  void expect(uint64_t key) const { prefetch(&slots_[key & (slots_.size() - 1)]); }
  Target find(uint64_t key) const { return slots_[slot_of(key)].target; }

 private:
  struct Slot {
    uint64_t key = 0;
    Target target;
  };

  size_t slot_of(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = key & mask;
    while (slots_[slot].target.known() && slots_[slot].key != key) slot = (slot + 1) & mask;
    return slot;
  }

  std::vector<Slot> slots_;
};

}  // namespace zfree::embedding
