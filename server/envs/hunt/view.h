// How positions become a seat's observation, and back again for the scripts.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/space.h"
#include "envs/hunt/board.h"

namespace quarry::hunt {

inline constexpr int kMaxHunters = 256;
inline constexpr int kMaxPartners = 3;

// No hunter shares the prey's cell, so this offset can stand for one that is out of sight.
inline constexpr Cell kUnseen = {0, 0};

// Every view lists hunters by their offsets from the prey. The first, the lead, is the seat's own
// hunter, or for the prey the nearest.
class View {
 public:
  // In the order of Names().
  enum class Kind : uint8_t { kSymmetric, kFolded, kOffsets, kAbsolute };

  static std::vector<std::string> Names() { return {"symmetric", "folded", "offsets", "absolute"}; }

  View(Kind kind, Board board, int hunters) : kind_(kind), board_(board), hunters_(hunters) {}

  const Board& board() const { return board_; }
  int hunters() const { return hunters_; }
  // The dimension at which the hunters after the lead begin.
  int first_follower() const { return kind_ == Kind::kAbsolute ? 4 : 2; }

  Space Describe(const std::string& lead, const std::string& follower) const;

  // The frame of the observation, and so of the seat's actions and mask.
  Fold FrameOf(Cell lead) const {
    return kind_ == Kind::kSymmetric || kind_ == Kind::kFolded ? Fold::Of(lead) : Fold{};
  }

  // `origin` is the prey's position, or the lead's own if it does not see the prey.
  void Write(Cell origin, std::span<const Cell> offsets, std::span<float> observation) const;
  // Gives the offsets in the observation's frame. Any finite observation gives cells of the board.
  void Read(std::span<const float> observation, std::span<Cell> offsets) const;

 private:
  Kind kind_;
  Board board_;
  int hunters_;
};

}  // namespace quarry::hunt
