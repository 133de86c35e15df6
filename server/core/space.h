// What observations and actions look like. Every value is a float32, whole numbers included.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

namespace quarry {

inline constexpr float kUnbounded = std::numeric_limits<float>::infinity();
// Past this, float32 skips whole numbers.
inline constexpr float kLargestWholeNumber = 1 << 24;

struct Dimension {
  std::string name;
  std::string unit;
  // Inclusive.
  float low = -kUnbounded;
  float high = kUnbounded;
  bool whole = false;
  // For a whole dimension: a word for each value from `low` up, or none.
  std::vector<std::string> labels;

  // A whole dimension from 0, with a label for each value.
  static Dimension Choice(std::string name, std::vector<std::string> labels);

  bool bounded() const { return low > -kUnbounded && high < kUnbounded; }
  // How many values a bounded whole dimension takes.
  int64_t count() const { return static_cast<int64_t>(high) - static_cast<int64_t>(low) + 1; }
  // The value as a person reads it: its label if it has one.
  std::string Format(float value) const;

  bool operator==(const Dimension&) const = default;
};

// Gymnasium's Discrete is one whole dimension, MultiDiscrete several, and Box real ones.
using Space = std::vector<Dimension>;

std::vector<std::string> Names(const Space& space);

// How many points the space has, saturating at 2^31; 0 unless every dimension is whole and bounded.
int64_t CountPoints(const Space& space);

// Numbers the points of such a space, with the last dimension varying fastest.
int PointIndex(const Space& space, std::span<const float> point);

// Refuses empty or repeated names and bounds that are reversed, NaN or not whole.
absl::Status CheckSpace(const Space& space);

// Refuses a value that is not finite, naming `what`, its row and its dimension.
absl::Status CheckFinite(absl::string_view what, const Space& space, std::span<const float> rows);

// Also refuses a value out of bounds, or a fraction in a whole dimension.
absl::Status CheckInside(absl::string_view what, const Space& space, std::span<const float> rows);

}  // namespace quarry
