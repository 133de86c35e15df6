#include "envs/grid/grid_map.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "text/decode.h"

namespace quarry::grid {

absl::StatusOr<GridMap> GridMap::Parse(absl::string_view text) {
  QUARRY_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(text));
  GridMap map;
  int rows = 0;
  for (const absl::string_view line :
       absl::StrSplit(decoded, absl::ByAnyChar("/\n"), absl::SkipWhitespace())) {
    ++rows;
    std::vector<Tile> row;
    for (const char letter : line) {
      if (absl::ascii_isspace(letter)) continue;
      row.push_back(static_cast<Tile>(absl::ascii_toupper(letter)));
      if (absl::StrContains(".#GTS", static_cast<char>(row.back()))) continue;
      return InvalidArgument("cell ", row.size(), " of row ", rows, " (", Quoted(line),
                             ") is none of . (free), # (wall), G (goal), T (trap) and S (start)");
    }
    if (rows > kMaxSide || row.size() > kMaxSide) {
      return InvalidArgument("a map may have at most ", kMaxSide, " rows and as many columns");
    }
    if (rows == 1) map.width_ = static_cast<int>(row.size());
    if (std::ssize(row) != map.width_) {
      return InvalidArgument("row ", rows, " has ", row.size(), " cells, but the first has ",
                             map.width_);
    }
    map.tiles_.insert(map.tiles_.begin(), row.begin(), row.end());
  }
  QUARRY_RETURN_IF_ERROR(map.FindRoutes());
  return map;
}

int GridMap::Move(int cell, int move) const {
  constexpr int kRight[] = {0, 1, 0, -1};
  constexpr int kUp[] = {1, 0, -1, 0};
  const int next = std::clamp(y(cell) + kUp[move], 0, height() - 1) * width_ +
                   std::clamp(x(cell) + kRight[move], 0, width_ - 1);
  return tile(next) == Tile::kWall ? cell : next;
}

std::vector<int> GridMap::CellsOf(Tile wanted) const {
  std::vector<int> found;
  for (int cell = 0; cell < cells(); ++cell) {
    if (tile(cell) == wanted) found.push_back(cell);
  }
  return found;
}

absl::Status GridMap::FindRoutes() {
  std::vector<int> reached = CellsOf(Tile::kGoal);
  if (reached.empty()) return InvalidArgument("there is no goal; mark a cell with G");
  steps_to_goal_.assign(cells(), -1);
  for (const int goal : reached) steps_to_goal_[goal] = 0;
  for (size_t i = 0; i < reached.size(); ++i) {
    for (int move = 0; move < std::ssize(kMoveNames); ++move) {
      const int next = Move(reached[i], move);
      if (ends(next) || steps_to_goal_[next] >= 0) continue;
      steps_to_goal_[next] = steps_to_goal_[reached[i]] + 1;
      reached.push_back(next);
    }
  }
  starts_ = CellsOf(Tile::kStart);
  for (const int start : starts_) {
    if (steps_to_goal_[start] > 0) continue;
    return InvalidArgument("no goal can be reached from the start at x = ", x(start),
                           ", y = ", y(start));
  }
  if (starts_.empty()) {
    starts_ = CellsOf(Tile::kFree);
    std::erase_if(starts_, [this](int cell) { return steps_to_goal_[cell] < 0; });
  }
  return starts_.empty() ? InvalidArgument("no free cell leads to a goal") : absl::OkStatus();
}

}  // namespace quarry::grid
