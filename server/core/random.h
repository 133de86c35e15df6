#pragma once

#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace quarry {

// NumPy's PCG64 behind its SeedSequence, so that a seed gives Gymnasium's draws. The standard
// library's distributions differ between vendors and are not used anywhere.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : Random(seed, 0) {}

  // A stream unrelated to Random(seed) and to any with another purpose or index.
  static Random Stream(uint64_t seed, absl::string_view purpose, uint64_t index = 0);

  uint64_t Next() {
    const Wide state = Join(state_high_, state_low_) * kMultiplier + Join(step_high_, step_low_);
    state_high_ = static_cast<uint64_t>(state >> 64);
    state_low_ = static_cast<uint64_t>(state);
    return std::rotr(state_high_ ^ state_low_, static_cast<int>(state_high_ >> 58));
  }

  // In [0, 1).
  double Uniform() { return static_cast<double>(static_cast<int64_t>(Next() >> 11)) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }
  bool Chance(double probability) { return Uniform() < probability; }
  // In [0, count), from one draw. The bias is under count / 2^64.
  int Below(int64_t count) { return static_cast<int>((Wide{Next()} * count) >> 64); }
  double Normal();

  bool operator==(const Random&) const = default;

 private:
  using Wide = __uint128_t;
  static constexpr Wide Join(uint64_t high, uint64_t low) { return Wide{high} << 64 | low; }
  static constexpr Wide kMultiplier = Wide{0x2360ED051FC65DA4} << 64 | 0x4385DF649FCCF645;

  Random(uint64_t entropy_low, uint64_t entropy_high);

  uint64_t state_high_, state_low_, step_high_, step_low_;
};

}  // namespace quarry
