// A board of cells, drawn as text.
#pragma once

#include <array>
#include <vector>

#include "core/status.h"

namespace quarry::grid {

enum class Tile : char { kFree = '.', kWall = '#', kGoal = 'G', kTrap = 'T', kStart = 'S' };

// Cells are numbered row by row from the bottom left, which is x = 0, y = 0.
class GridMap {
 public:
  static constexpr int kMaxSide = 64;
  static constexpr std::array<const char*, 4> kMoveNames = {"up", "right", "down", "left"};

  // Rows come top first, one a line or with "/" between them.
  static absl::StatusOr<GridMap> Parse(absl::string_view text);

  int width() const { return width_; }
  int height() const { return cells() / width_; }
  int cells() const { return static_cast<int>(tiles_.size()); }
  int x(int cell) const { return cell % width_; }
  int y(int cell) const { return cell / width_; }
  Tile tile(int cell) const { return tiles_[cell]; }
  bool ends(int cell) const { return tile(cell) == Tile::kGoal || tile(cell) == Tile::kTrap; }

  // A wall or an edge leaves the walker where it was.
  int Move(int cell, int move) const;

  // By the shortest safe route, or -1 if there is none.
  int steps_to_goal(int cell) const { return steps_to_goal_[cell]; }

  // Those marked as starts; with none marked, every cell from which a goal can be reached.
  const std::vector<int>& starts() const { return starts_; }

  std::vector<int> CellsOf(Tile wanted) const;

 private:
  absl::Status FindRoutes();

  int width_ = 0;
  std::vector<Tile> tiles_;
  std::vector<int> steps_to_goal_;
  std::vector<int> starts_;
};

}  // namespace quarry::grid
