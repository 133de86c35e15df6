#include "core/random.h"

#include <xxhash.h>

#include <array>
#include <cmath>
#include <numbers>

namespace quarry {
namespace {

// SeedSequence's hash, whose constant moves on with every use.
struct RollingHash {
  uint32_t constant;
  uint32_t multiplier;

  uint32_t operator()(uint32_t value) {
    value ^= constant;
    constant *= multiplier;
    value *= constant;
    return value ^ (value >> 16);
  }
};

std::array<uint64_t, 4> SeedSequence(uint64_t low, uint64_t high) {
  RollingHash absorb{0x43b0d7e5, 0x931e8875};
  std::array<uint32_t, 4> pool{absorb(low), absorb(low >> 32), absorb(high), absorb(high >> 32)};
  for (int from = 0; from < 4; ++from) {
    for (int to = 0; to < 4; ++to) {
      if (to == from) continue;
      const uint32_t mixed = 0xca01f9dd * pool[to] - 0x4973f715 * absorb(pool[from]);
      pool[to] = mixed ^ (mixed >> 16);
    }
  }
  RollingHash emit{0x8b51f9dd, 0x58f38ded};
  std::array<uint64_t, 4> words{};
  for (int half = 0; half < 8; ++half) {
    words[half / 2] |= uint64_t{emit(pool[half % 4])} << (32 * (half % 2));
  }
  return words;
}

}  // namespace

Random::Random(uint64_t entropy_low, uint64_t entropy_high) {
  const std::array<uint64_t, 4> words = SeedSequence(entropy_low, entropy_high);
  const Wide step = Join(words[2], words[3]) * 2 + 1;
  const Wide state = (step + Join(words[0], words[1])) * kMultiplier + step;
  state_high_ = static_cast<uint64_t>(state >> 64);
  state_low_ = static_cast<uint64_t>(state);
  step_high_ = static_cast<uint64_t>(step >> 64);
  step_low_ = static_cast<uint64_t>(step);
}

Random Random::Stream(uint64_t seed, absl::string_view purpose, uint64_t index) {
  return {seed, XXH64(purpose.data(), purpose.size(), index) | 1};
}

double Random::Normal() {
  const double radius = std::sqrt(-2 * std::log1p(-Uniform()));
  return radius * std::cos(2 * std::numbers::pi * Uniform());
}

}  // namespace quarry
