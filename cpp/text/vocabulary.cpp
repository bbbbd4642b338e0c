#include "text/vocabulary.hpp"

#include <stdexcept>

namespace zfree {

Vocabulary::Id Vocabulary::add(Key key, std::string_view word) {
  Slot& slot = slots_[locate(key, word)];
  if (slot.id != kMissing) return slot.id;
  if (free_ids_.empty()) {
    if (words_.size() == kMaxSize) throw std::length_error("There are over 2³¹ distinct words.");
    free_ids_.push_back(words_.size());
    words_.emplace_back();
  }
  const Id id = free_ids_.back();
  free_ids_.pop_back();
  words_[id] = word;
  slot = {key.head, key.tail, id};
  // A small table grows faster, because then rebuilding costs more than space does.
  if (2 * size() > slots_.size()) rebuild(slots_.size() * (slots_.size() < 1 << 16 ? 4 : 2));
  return id;
}

void Vocabulary::remove(std::span<const Id> ids) {
  for (const Id id : ids) std::string().swap(words_[id]);
  free_ids_.insert(free_ids_.end(), ids.begin(), ids.end());
  rebuild(slots_.size());
}

// Early words are mostly the frequent ones, so they go in first and get their first-choice slots.
void Vocabulary::rebuild(size_t slots) {
  std::vector<bool> is_free(words_.size());
  for (const Id id : free_ids_) is_free[id] = true;
  slots_ = std::vector<Slot>();
  slots_.resize(slots);
  mask_ = slots - 1;
  std::array<Key, 32> keys;
  for (size_t first = 0; first < words_.size(); first += keys.size()) {
    const size_t count = std::min(keys.size(), words_.size() - first);
    for (size_t i = 0; i < count; ++i) prefetch(keys[i] = key(words_[first + i]));
    for (size_t i = 0; i < count; ++i) {
      const Id id = first + i;
      if (!is_free[id]) slots_[locate(keys[i], words_[id])] = {keys[i].head, keys[i].tail, id};
    }
  }
}

}  // namespace zfree
