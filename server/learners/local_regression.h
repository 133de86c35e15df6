#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learners/centres.h"

namespace quarry {

// Stored examples, and a linear model fitted anew around each query. An example at distance d has
// kernel weight k = exp(-d^2 / bandwidth^2), and its row of the regression is multiplied by k.
class LocalRegression {
 public:
  static constexpr int kMaxDimensions = 16;

  LocalRegression(int dimensions, float bandwidth, int capacity)
      : squared_bandwidth_(bandwidth * bandwidth), capacity_(capacity), points_(dimensions) {}

  // Nothing where no example is near. Outside the ellipsoid that holds the near ones, where a slope
  // would be a guess, it is their weighted mean. Leaves them in `near`.
  std::optional<float> Predict(std::span<const float> point, std::vector<Neighbour>& near) const;

  // Moves each of the `near` examples toward the value, by its kernel weight.
  void Pull(std::span<const Neighbour> near, float value);
  // Adds the change to each of them, by its kernel weight.
  void Shift(std::span<const Neighbour> near, float change);
  // Stores an example, if there is room and none of those `near` it stands almost there.
  void Offer(std::span<const float> point, float value, std::span<const Neighbour> near);

  void Archive(StateArchive archive);

 private:
  float Kernel(const Neighbour& neighbour) const;

  float squared_bandwidth_;
  int capacity_;
  Centres points_;
  std::vector<float> values_;
};

}  // namespace quarry
