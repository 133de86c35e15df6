#pragma once

#include <algorithm>
#include <array>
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
      const uint64_t kept = Passing(index, passes);
      if (!any && kept != 0) std::ranges::fill(words_.first(index), 0);
      any |= kept != 0;
      if (any) words_[index] = kept;
    }
    return any;
  }

 private:
  template <typename Test>
  uint64_t Passing(size_t index, const Test& passes) const {
    const uint64_t members = words_[index];
    uint64_t passed = 0;
    // Where members are few, or the word may run past the last row, only they are tested.
    if (index + 1 == words_.size() || (members & (members >> 1) & (members >> 2)) == 0) {
      for (uint64_t rest = members; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        passed |= uint64_t{passes(index * 64 + bit)} << bit;
      }
      return passed;
    }
    // The compiler makes vector code of this loop, and a product gathers eight flags into a byte.
    std::array<uint8_t, 64> flags;
    for (size_t bit = 0; bit < 64; ++bit) flags[bit] = passes(index * 64 + bit);
    for (const uint64_t eight : std::bit_cast<std::array<uint64_t, 8>>(flags)) {
      passed = (passed >> 8) | (eight * 0x0102040810204080 & 0xFF00000000000000);
    }
    return passed & members;
  }

  std::span<uint64_t> words_;
};

}  // namespace quarry::catalog
