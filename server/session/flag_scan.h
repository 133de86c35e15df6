// Finds the few copies of a batch whose flag is set.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/transition.h"

namespace quarry {

// The flags of eight copies from `first` on, a byte each.
inline uint64_t EightFlags(const Column<uint8_t>& flags, int first) {
  uint64_t bytes;
  std::memcpy(&bytes, flags.data() + first, sizeof bytes);
  return bytes;
}

// Visits, in order, the copies for which `eight_flags`, given the first of eight, has a byte of 1.
// They are taken 64 at a time, since each turn of the outer loop costs a mispredicted branch.
template <typename Flags, typename Visit>
void ForFlaggedCopies(CopyRange range, const Flags& eight_flags, const Visit& visit) {
  constexpr uint64_t kBytesToTopBits = 0x0102040810204080;
  for (int first = range.begin; first < range.end; first += 64) {
    const int count = std::min(64, range.end - first);
    uint64_t bits = 0;
    for (int i = 0; i < count; i += 8) bits |= eight_flags(first + i) * kBytesToTopBits >> 56 << i;
    for (bits &= ~uint64_t{0} >> (64 - count); bits != 0; bits &= bits - 1) {
      visit(first + std::countr_zero(bits));
    }
  }
}

template <typename Visit>
void ForEndedCopies(const StepRecord& step, CopyRange range, const Visit& visit) {
  const auto ended = [&step](int first) {
    return EightFlags(step.terminated, first) | EightFlags(step.truncated, first);
  };
  ForFlaggedCopies(range, ended, visit);
}

}  // namespace quarry
