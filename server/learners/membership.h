// Fuzzy c-means memberships: a unit's weight is (d^2 + 1e-18)^(-1 / (fuzziness - 1)) at distance d,
// and its membership is its share of all the weights.
#pragma once

#include <cmath>
#include <span>

#include "learners/centres.h"

namespace quarry {

class Membership {
 public:
  static constexpr float kFloor = 1e-18F;
  // Blend takes columns in groups of this many.
  static constexpr int kGroup = 4;
  static constexpr double kLeastFuzziness = 1.5, kMostFuzziness = 4;

  struct Totals {
    float weight = 0;
    Neighbour nearest;
  };

  explicit Membership(double fuzziness)
      : power_(static_cast<float>(1 / (fuzziness - 1))),
        log_scale_((power_ - 1) * std::log(kFloor)) {}

  // Whether weights are plain inverse squares.
  bool is_inverse_square() const { return power_ == 1; }

  // The squared distance includes kFloor. Weights are scaled to be at most 1 / kFloor.
  float Weight(float squared_distance) const {
    if (is_inverse_square()) return 1 / squared_distance;
    return std::exp(log_scale_ - power_ * std::log(squared_distance));
  }

  // Writes the sum of each column of `values` over the units, by weight, in one pass for each
  // group. The nearest unit's squared distance includes kFloor.
  Totals Blend(const Centres& centres, const UnitTable& values, std::span<const float> point,
               std::span<float> sums) const;

 private:
  float power_;
  float log_scale_;
};

}  // namespace quarry
