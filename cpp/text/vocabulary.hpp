// Numbers distinct words as they come.
//
// An open-addressed table whose 16-byte slot holds a short word whole, so that nearly every
// look-up is one comparison in one cache line. A longer word is represented by its hash.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zfree {

class Vocabulary {
 public:
  using Id = uint32_t;
  static constexpr Id kMissing = ~Id{0};
  static constexpr size_t kMaxSize = size_t{1} << 31;
  static constexpr size_t kKeyReads = 12;

  struct Key {
    uint64_t head = 0;
    uint32_t tail = 0;  // three more bytes, then 1 + the length; 0 in an empty slot
    uint32_t hash = 0;
  };

  // Reads kKeyReads bytes from the start of the word, however short it is.
  static Key padded_key(std::string_view word) {
    static_assert(std::endian::native == std::endian::little);
    Key key;
    if (word.size() < kKeyReads) [[likely]] {
      std::memcpy(&key.head, word.data(), sizeof key.head);
      std::memcpy(&key.tail, word.data() + sizeof key.head, sizeof key.tail);
      key.head &= kMasks[word.size()].head;
      key.tail = (key.tail & kMasks[word.size()].tail) | (word.size() + 1) << 24;
    } else {
      key.head = std::hash<std::string_view>{}(word);
      key.tail = kLong;
    }
    const auto product = static_cast<unsigned __int128>(key.head ^ 0xA0761D6478BD642F) *
                         (key.tail ^ 0xE7037ED1A0B428DB);
    key.hash = static_cast<uint64_t>(product ^ product >> 64) * 0x9E3779B97F4A7C15 >> 32;
    return key;
  }

  static Key key(std::string_view word) {
    if (word.size() >= kKeyReads) return padded_key(word);
    char padded[kKeyReads] = {};
    std::copy(word.begin(), word.end(), padded);
    return padded_key({padded, word.size()});
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[key.hash & mask_]); }
  Id find(Key key, std::string_view word) const { return slots_[locate(key, word)].id; }

  // The word's id, which is new if the word is.
  Id add(Key key, std::string_view word);
  Id add(std::string_view word) { return add(key(word), word); }

  // Forgets words. Their ids go to later words, and the others keep theirs.
  void remove(std::span<const Id> ids);

  const std::string& operator[](Id id) const { return words_[id]; }
  size_t size() const { return words_.size() - free_ids_.size(); }
  size_t id_limit() const { return words_.size(); }

 private:
  static constexpr uint32_t kLong = ~uint32_t{0};
  static constexpr size_t kFirstSlots = 128;

  struct Slot {
    uint64_t head = 0;
    uint32_t tail = 0;
    Id id = kMissing;
  };

  struct Mask {
    uint64_t head;
    uint32_t tail;
  };
  static constexpr std::array<Mask, kKeyReads> kMasks = [] {
    std::array<Mask, kKeyReads> masks{};
    for (size_t length = 0; length < kKeyReads; ++length) {
      const auto ones = (static_cast<unsigned __int128>(1) << 8 * length) - 1;
      masks[length] = {static_cast<uint64_t>(ones), static_cast<uint32_t>(ones >> 64)};
    }
    return masks;
  }();

  // The slot that holds the word, or the empty one where it belongs.
  size_t locate(Key key, std::string_view word) const {
    for (size_t at = key.hash & mask_;; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      const bool same_key = ((slot.head ^ key.head) | (slot.tail ^ key.tail)) == 0;
      if (same_key && (key.tail != kLong || words_[slot.id] == word)) [[likely]] {
        return at;
      }
      if (slot.id == kMissing) return at;
    }
  }

  void rebuild(size_t slots);

  std::vector<Slot> slots_{kFirstSlots};
  size_t mask_ = kFirstSlots - 1;
  std::vector<std::string> words_;
  std::vector<Id> free_ids_;
};

}  // namespace zfree
