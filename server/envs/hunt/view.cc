#include "envs/hunt/view.h"

#include <algorithm>
#include <cmath>

namespace quarry::hunt {
namespace {

// An offset v is shown as scale * v / (|v| + softness), which spreads out the cells near the prey
// and leaves little but the direction of far ones.
struct Compression {
  float scale;
  float softness;
};

constexpr Compression kLeadCompression = {1.5F, 1};
constexpr Compression kFollowerCompression = {1, 0.5F};
constexpr float kUnseenPosition = -1;

}  // namespace

Space View::Describe(const std::string& lead, const std::string& follower) const {
  Space space;
  const auto add = [&](const std::string& name, float low, float high) {
    for (const char* axis : {"_x", "_y"}) {
      const bool whole = kind_ != Kind::kSymmetric;
      space.push_back({name + axis, whole ? "cells" : "", low, high, whole});
    }
  };
  const auto reach = static_cast<float>(board_.reach());
  const auto last = static_cast<float>(board_.size - 1);
  for (int hunter = 0; hunter < hunters_; ++hunter) {
    const bool leads = hunter == 0;
    const std::string name = leads ? lead : absl::StrCat(follower, "_", hunter);
    switch (kind_) {
      case Kind::kSymmetric:
        add(name, leads ? 0 : -kFollowerCompression.scale,
            (leads ? kLeadCompression : kFollowerCompression).scale);
        break;
      case Kind::kFolded:
        add(name, leads ? 0 : -reach, reach);
        break;
      case Kind::kOffsets:
        add(name, -reach, reach);
        break;
      case Kind::kAbsolute:
        add(name, kUnseenPosition, last);
        if (leads) add("prey", kUnseenPosition, last);
        break;
    }
  }
  return space;
}

void View::Write(Cell origin, std::span<const Cell> offsets, std::span<float> observation) const {
  float* next = observation.data();
  const auto put = [&next](Cell cell, float factor = 1) {
    *next++ = factor * static_cast<float>(cell.x);
    *next++ = factor * static_cast<float>(cell.y);
  };
  if (kind_ == Kind::kAbsolute) {
    const bool blind = offsets[0] == kUnseen;
    for (int hunter = 0; hunter < hunters_; ++hunter) {
      if (hunter > 0 && offsets[hunter] == kUnseen) {
        put({1, 1}, kUnseenPosition);
      } else {
        put(board_.Wrap(origin + offsets[hunter]));
      }
      if (hunter == 0) blind ? put({1, 1}, kUnseenPosition) : put(origin);
    }
    return;
  }
  const Fold fold = FrameOf(offsets[0]);
  for (int hunter = 0; hunter < hunters_; ++hunter) {
    const Cell offset = fold.Apply(offsets[hunter]);
    const auto [scale, softness] = hunter == 0 ? kLeadCompression : kFollowerCompression;
    put(offset,
        kind_ == Kind::kSymmetric ? scale / (static_cast<float>(offset.length()) + softness) : 1);
  }
}

void View::Read(std::span<const float> observation, std::span<Cell> offsets) const {
  const auto limit = static_cast<float>(board_.size);
  const auto cell_at = [&](int first, float factor = 1) {
    const auto round = [&](float z) {
      return static_cast<int>(std::lrint(std::clamp(z * factor, -limit, limit)));
    };
    return Cell{round(observation[first]), round(observation[first + 1])};
  };
  for (int hunter = 0; hunter < hunters_; ++hunter) {
    const int first = hunter == 0 ? 0 : first_follower() + 2 * (hunter - 1);
    if (kind_ == Kind::kAbsolute) {
      const bool seen = observation[2] != kUnseenPosition && observation[first] != kUnseenPosition;
      offsets[hunter] = seen ? board_.Offset(cell_at(2), cell_at(first)) : kUnseen;
    } else if (kind_ == Kind::kSymmetric) {
      const auto [scale, softness] = hunter == 0 ? kLeadCompression : kFollowerCompression;
      const float shown = std::abs(observation[first]) + std::abs(observation[first + 1]);
      offsets[hunter] = cell_at(first, softness / std::max(scale - shown, 1e-6F));
    } else {
      offsets[hunter] = cell_at(first);
    }
  }
}

}  // namespace quarry::hunt
