#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace quarry::catalog {

// Some of a catalogue's rows, as a bit for each in words that the caller owns.
class RowSet {
 public:
  static int WordsFor(int rows) { return (rows + 63) / 64; }

  explicit RowSet(std::span<uint64_t> words) : words_(words) {}

  void Fill(int rows) {
    std::ranges::fill(words_, ~uint64_t{0});
    words_.back() >>= words_.size() * 64 - rows;
  }

  int Count() const {
    int count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  // The member with `rank` members before it, for a rank below Count().
  int Member(int rank) const {
    int index = 0;
    while (rank >= std::popcount(words_[index])) rank -= std::popcount(words_[index++]);
    uint64_t word = words_[index];
    while (rank-- > 0) word &= word - 1;
    return index * 64 + std::countr_zero(word);
  }

  // Keeps the rows that pass, unless none does. Returns whether any did.
  template <typename Test>
  bool Narrow(const Test& passes) {
    bool any = false;
    for (size_t index = 0; index < words_.size(); ++index) {
      uint64_t kept = 0;
      for (uint64_t rest = words_[index]; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        kept |= uint64_t{passes(index * 64 + bit)} << bit;
      }
      if (!any && kept != 0) std::ranges::fill(words_.first(index), 0);
      any |= kept != 0;
      if (any) words_[index] = kept;
    }
    return any;
  }

 private:
  std::span<uint64_t> words_;
};

}  // namespace quarry::catalog
