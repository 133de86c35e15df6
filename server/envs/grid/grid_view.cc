#include "envs/grid/grid_view.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"

namespace quarry::grid {
namespace {

enum Measure : uint8_t { kX, kY, kDx, kDy, kDistance, kBenefit, kCost, kStepsToGoal, kMeasures };

Dimension Cells(std::string name, int low, int high) {
  return {std::move(name), "cells", static_cast<float>(low), static_cast<float>(high), true};
}

// Peaks at 0, 1.5, 4 and 7 cells on the paper's board, so that one cell off is already not level.
// `names` run from level outwards.
std::vector<std::string> OffsetPeaks(const std::vector<std::string>& names, int reach, int sign) {
  const double peaks[] = {0, 1.5, std::max(3.0, reach * 4.0 / 7), std::max(5.0, 1.0 * reach)};
  std::vector<std::string> words;
  for (size_t i = 1; i < names.size(); ++i) {
    words.push_back(absl::StrCat(names[i], " ", sign * peaks[i]));
  }
  if (sign < 0) std::ranges::reverse(words);
  return words;
}

std::string UnsignedOffset(absl::string_view name, int reach) {
  return absl::StrCat("var ", name, " = obs.", name, " partition level 0, ",
                      absl::StrJoin(OffsetPeaks({"", "close", "away", "far"}, reach, 1), ", "),
                      ";\n");
}

std::string SignedOffset(absl::string_view name, int reach, const std::string& less,
                         const std::string& more) {
  const auto side = [reach](const std::string& word, int sign) {
    return absl::StrJoin(OffsetPeaks({"", "just_" + word, word, "far_" + word}, reach, sign), ", ");
  };
  return absl::StrCat("var ", name, " = obs.", name, " partition ", side(less, -1), ", level 0, ",
                      side(more, 1), ";\nterm ", name, ".small = triangle(", -reach, ", 0, ", reach,
                      ");\n");
}

std::string EvenPeaks(absl::string_view name, const std::vector<std::string>& words, double high) {
  std::vector<std::string> peaks;
  peaks.reserve(words.size());
  for (const std::string& word : words) {
    peaks.push_back(absl::StrCat(word, " ", high * peaks.size() / (words.size() - 1)));
  }
  return absl::StrCat("var ", name, " = obs.", name, " partition ", absl::StrJoin(peaks, ", "),
                      ";\n");
}

std::array<double, kMeasures> MeasureCell(const GridMap& map, int cell, std::span<const int> goals,
                                          std::span<const int> traps, double radius) {
  const auto distance_to = [&](int other) {
    const int dx = map.x(other) - map.x(cell);
    const int dy = map.y(other) - map.y(cell);
    return std::sqrt(dx * dx + dy * dy);
  };
  const auto closeness = [&](int other) { return std::max(0.0, 1 - distance_to(other) / radius); };
  const int goal = std::ranges::min(goals, {}, distance_to);
  std::array<double, kMeasures> measures{};
  measures[kX] = map.x(cell);
  measures[kY] = map.y(cell);
  measures[kDx] = map.x(goal) - map.x(cell);
  measures[kDy] = map.y(goal) - map.y(cell);
  measures[kDistance] = distance_to(goal);
  measures[kBenefit] = closeness(goal);
  measures[kCost] = traps.empty() ? 0 : closeness(std::ranges::min(traps, {}, distance_to));
  measures[kStepsToGoal] = map.steps_to_goal(cell);
  return measures;
}

}  // namespace

GridView::GridView(const GridMap& map, absl::string_view name, double radius) {
  const int reach = std::max(map.width(), map.height()) - 1;
  const int right = map.width() - 1;
  const int top = map.height() - 1;
  const auto diagonal = static_cast<float>(std::sqrt(right * right + top * top));
  const std::vector<int> goals = map.CellsOf(Tile::kGoal);
  const std::vector<int> traps = map.CellsOf(Tile::kTrap);
  const bool unsigned_offsets = name == "axes";
  const Space all = {Cells("x", 0, right),
                     Cells("y", 0, top),
                     Cells("dx", unsigned_offsets ? 0 : -reach, reach),
                     Cells("dy", unsigned_offsets ? 0 : -reach, reach),
                     {"distance", "cells", 0, diagonal},
                     {"benefit", "", 0, 1},
                     {"cost", "", 0, 1},
                     Cells("steps_to_goal", -1, map.cells())};

  std::vector<int> observed = {kX, kY};
  goal = "distance is small";
  if (name == "offsets" || name == "axes") {
    observed = {kDx, kDy};
    goal = "dx is small and dy is small";
    declarations = unsigned_offsets ? UnsignedOffset("dx", reach) + UnsignedOffset("dy", reach)
                                    : SignedOffset("dx", reach, "left", "right") +
                                          SignedOffset("dy", reach, "below", "above");
  } else if (name == "distance") {
    observed = {kDistance};
    declarations = EvenPeaks(
        "distance", {"nil", "tiny", "short", "middling", "long", "longer", "longest"}, diagonal);
  } else if (name == "benefit_cost") {
    observed = {kBenefit, kCost};
    const std::vector<std::string> words = {"nil", "slight", "fair", "strong", "full"};
    declarations = EvenPeaks("benefit", words, 1) + EvenPeaks("cost", words, 1);
  }
  if (name == "benefit_cost" || (name == "cell" && !traps.empty())) {
    goal = "benefit is very high and cost is very low";
  }

  const auto is_observed = [&](int measure) { return std::ranges::count(observed, measure) > 0; };
  for (int i = 0; i < kMeasures; ++i) (is_observed(i) ? observation : info).push_back(all[i]);
  observations = Table<float>(map.cells(), observation.size());
  infos = Table<float>(map.cells(), info.size());
  for (int cell = 0; cell < map.cells(); ++cell) {
    auto measures = MeasureCell(map, cell, goals, traps, radius > 0 ? radius : reach);
    if (unsigned_offsets) {
      for (const int offset : {kDx, kDy}) measures[offset] = std::abs(measures[offset]);
    }
    float* seen = observations[cell].data();
    float* reported = infos[cell].data();
    for (int i = 0; i < kMeasures; ++i) *(is_observed(i) ? seen++ : reported++) = measures[i];
  }
}

}  // namespace quarry::grid
