#pragma once

#include <string>
#include <vector>

#include "analysis/trained_seat.h"
#include "charts/charts.h"

namespace quarry {

// A grid over two dimensions of the observation, with the others held still.
struct Plane {
  // The axes cover the bounds of a small space, and else what the policy meets and has mapped.
  static absl::StatusOr<Plane> Create(const TrainedSeat& seat, const v1::PlotOptions& options);

  int size() const { return x_axis.cells * y_axis.cells; }
  double CellX(int cell) const { return x_axis.CellCentre(cell % x_axis.cells); }
  double CellY(int cell) const { return y_axis.CellCentre(cell / x_axis.cells); }
  std::vector<float> Observation(int cell) const;

  double X(std::span<const float> observation) const { return observation[x]; }
  double Y(std::span<const float> observation) const { return y < 0 ? 0 : observation[y]; }
  bool Contains(std::span<const float> observation) const;

  int x = 0;
  // -1 for an observation of one dimension.
  int y = -1;
  PlotAxis x_axis;
  PlotAxis y_axis = {.low = -0.5, .high = 0.5};
  // Whether x, and y, take whole numbers only.
  std::pair<bool, bool> whole;
  std::vector<float> held;
  // " Other dimensions are held at ...", or nothing.
  std::string note;
};

// "position (m)".
std::string AxisTitle(const Dimension& dimension);

}  // namespace quarry
