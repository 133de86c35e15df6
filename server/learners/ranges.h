// The part of each observation dimension over which a learner spreads its tiles or clusters.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "core/map_model.h"
#include "core/options.h"
#include "core/space.h"

namespace quarry {

struct DimensionSetting {
  int dimension;
  std::string value;
};

// Reads "velocity=a, 2=b", in which each dimension is given by name or by number from 0.
absl::StatusOr<std::vector<DimensionSetting>> ParseDimensionSettings(const Space& space,
                                                                     absl::string_view text);

// The option "ranges".
OptionSpec RangesOption();

// The space with the bounds that the option gives. A whole dimension that it names becomes real.
absl::StatusOr<Space> WithGivenRanges(Space space, const Options& options);

// Refuses an observation with more dimensions than a learner can use.
absl::Status CheckDimensions(const Space& observation, int most);

// False for infinite bounds, and for those so wide that they only stand in for infinity.
bool HasUsableRange(const Dimension& dimension);

// The space with each unusable bound replaced by one a little beyond the observations in `rows`.
Space WithMeasuredRanges(Space space, std::span<const float> rows);

// Clamps observations to a space with usable ranges, and scales each dimension to run from 0 to 1.
class UnitCube {
 public:
  explicit UnitCube(const Space& space);

  int dimensions() const { return static_cast<int>(axes_.size()); }
  float Scale(int dimension, float value) const {
    const Axis& axis = axes_[dimension];
    return (std::min(axis.high, std::max(axis.low, value)) - axis.low) * axis.per_unit;
  }
  void Scale(std::span<const float> observation, std::span<float> point) const {
    for (int i = 0; i < dimensions(); ++i) point[i] = Scale(i, observation[i]);
  }
  float Unscale(int dimension, float share) const;
  // Fills the model's bounds, offset and metric.
  void Describe(MapModel& model) const;

 private:
  struct Axis {
    float low, high, per_unit;
  };

  std::vector<Axis> axes_;
};

}  // namespace quarry
