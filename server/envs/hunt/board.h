// The geometry of the hunt. Distances are Manhattan, the shorter way round.
#pragma once

#include <array>
#include <cstdlib>

namespace quarry::hunt {

// A position, or an offset between two.
struct Cell {
  int x = 0;
  int y = 0;

  int length() const { return std::abs(x) + std::abs(y); }
  Cell operator+(Cell other) const { return {x + other.x, y + other.y}; }
  bool operator==(const Cell&) const = default;
};

inline constexpr int kSides = 4;
inline constexpr int kStay = kSides;
inline constexpr int kMoveCount = kSides + 1;
inline constexpr std::array<Cell, kMoveCount> kMoves = {{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {0, 0}}};

// The move that makes an offset of length 1.
inline int MoveAlong(Cell offset) { return offset.x != 0 ? offset.x < 0 : 2 + (offset.y < 0); }

struct Board {
  int size = 0;
  bool walls = false;

  // On a torus, brings each coordinate of an offset into (-size/2, size/2].
  Cell Shorten(Cell offset) const {
    if (walls) return offset;
    const auto shorten = [this](int z) { return z + size * ((2 * z <= -size) - (2 * z > size)); };
    return {shorten(offset.x), shorten(offset.y)};
  }
  Cell Offset(Cell from, Cell to) const { return Shorten({to.x - from.x, to.y - from.y}); }
  int Distance(Cell from, Cell to) const { return Offset(from, to).length(); }
  // The largest coordinate of any offset.
  int reach() const { return walls ? size - 1 : size / 2; }

  bool Contains(Cell cell) const {
    return cell.x >= 0 && cell.x < size && cell.y >= 0 && cell.y < size;
  }
  // For a cell at most one step off the board.
  Cell Wrap(Cell cell) const {
    const auto wrap = [this](int z) { return z + size * ((z < 0) - (z >= size)); };
    return {wrap(cell.x), wrap(cell.y)};
  }
};

// One of the square's eight symmetries: reflections, and then perhaps an exchange of the axes.
struct Fold {
  bool flip_x = false;
  bool flip_y = false;
  bool swap = false;

  // The one that brings `offset` to x >= y >= 0.
  static Fold Of(Cell offset) {
    return {offset.x < 0, offset.y<0, std::abs(offset.y)> std::abs(offset.x)};
  }

  Cell Apply(Cell offset) const {
    const int x = offset.x * (1 - 2 * flip_x);
    const int y = offset.y * (1 - 2 * flip_y);
    const int exchange = (y - x) * swap;
    return {x + exchange, y - exchange};
  }

  // The move on the board that a move in the folded frame stands for.
  int Unfold(int move) const {
    if (move == kStay) return kStay;
    move ^= 2 * swap;
    return move ^ ((flip_x + 2 * flip_y) >> (move / 2) & 1);
  }
};

}  // namespace quarry::hunt
