#include "analysis/plots/plane.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "text/layout.h"

namespace quarry {
namespace {

constexpr int kPlaneCells = 40;
constexpr int kPlaneStates = 4000;

absl::StatusOr<int> FindPlaneDimension(const Space& space, const std::string& name) {
  for (int i = 0; i < space.size(); ++i) {
    if (absl::EqualsIgnoreCase(space[i].name, name)) return i;
  }
  return UnknownName("dimension", name, Names(space));
}

// `seen` is sorted.
PlotAxis AxisOver(const Dimension& dimension, std::span<const float> seen, size_t dimensions) {
  double low = dimension.low;
  double high = dimension.high;
  const bool vast = !dimension.bounded() || high - low > 1e6;
  if (vast || (dimensions > 2 && !dimension.whole && !seen.empty())) {
    const double from = seen.empty() ? 0 : seen.front();
    const double to = seen.empty() ? 0 : seen.back();
    const double margin = to > from ? (to - from) / 20 : 1;
    low = std::max(low, from - margin);
    high = std::min(high, to + margin);
  }
  if (dimension.whole) {
    low = std::floor(low) - 0.5;
    high = std::ceil(high) + 0.5;
  }
  if (high <= low) high = low + 1;
  const bool cell_each = dimension.whole && high - low <= (dimensions == 1 ? 1000 : 100);
  return {AxisTitle(dimension), low, high, cell_each ? static_cast<int>(high - low) : kPlaneCells};
}

}  // namespace

absl::StatusOr<Plane> Plane::Create(const TrainedSeat& seat, const v1::PlotOptions& options) {
  const Space& space = seat.spec().observation;
  Plane plane;
  if (!options.y().empty()) {
    QUARRY_ASSIGN_OR_RETURN(plane.y, FindPlaneDimension(space, options.y()));
  }
  plane.x = plane.y == 0 && space.size() > 1 ? 1 : 0;
  if (!options.x().empty()) {
    QUARRY_ASSIGN_OR_RETURN(plane.x, FindPlaneDimension(space, options.x()));
  }
  if (plane.y < 0 && space.size() > 1) plane.y = plane.x == 0 ? 1 : 0;
  if (plane.x == plane.y) return InvalidArgument("x and y are both ", Quoted(space[plane.x].name));

  const SituationRows visited =
      seat.Visit(nullptr, 0, kPlaneStates).value_or(SituationRows(seat.spec()));
  const std::vector<Unit> units = seat.policy().Units();
  for (int i = 0; i < space.size(); ++i) {
    std::vector<float> seen(visited.size());
    for (int row = 0; row < visited.size(); ++row) seen[row] = visited[row].observation[i];
    std::ranges::sort(seen);
    plane.held.push_back(seen.empty() ? std::clamp(0.0F, space[i].low, space[i].high)
                                      : seen[seen.size() / 2]);
    if (i != plane.x && i != plane.y) continue;
    for (const Unit& unit : units) seen.push_back(unit.centre[i]);
    std::ranges::sort(seen);
    (i == plane.x ? plane.x_axis : plane.y_axis) = AxisOver(space[i], seen, space.size());
  }
  for (const auto& [name, value] : options.at()) {
    QUARRY_ASSIGN_OR_RETURN(const int i, FindPlaneDimension(space, name));
    if (i == plane.x || i == plane.y)
      return InvalidArgument(Quoted(name), " is an axis, and cannot be held");
    plane.held[i] = static_cast<float>(value);
    QUARRY_RETURN_IF_ERROR(CheckInside("the held value", {space[i]}, {&plane.held[i], 1}));
  }

  std::vector<std::string> others;
  for (int i = 0; i < space.size(); ++i) {
    if (i != plane.x && i != plane.y)
      others.push_back(space[i].name + " " + FormatNumber(plane.held[i]));
  }
  if (!others.empty()) plane.note = absl::StrCat(" Held at: ", absl::StrJoin(others, ", "), ".");
  plane.whole = {space[plane.x].whole, plane.y >= 0 && space[plane.y].whole};
  return plane;
}

std::vector<float> Plane::Observation(int cell) const {
  std::vector<float> observation = held;
  observation[x] = static_cast<float>(whole.first ? std::round(CellX(cell)) : CellX(cell));
  if (y >= 0)
    observation[y] = static_cast<float>(whole.second ? std::round(CellY(cell)) : CellY(cell));
  return observation;
}

bool Plane::Contains(std::span<const float> observation) const {
  return X(observation) >= x_axis.low && X(observation) <= x_axis.high &&
         Y(observation) >= y_axis.low && Y(observation) <= y_axis.high;
}

std::string AxisTitle(const Dimension& dimension) {
  return dimension.unit.empty() ? dimension.name
                                : absl::StrCat(dimension.name, " (", dimension.unit, ")");
}

}  // namespace quarry
