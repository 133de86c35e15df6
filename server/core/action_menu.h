#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/space.h"

namespace quarry {

// The numbered actions that a learner chooses among: every value of a whole dimension, and evenly
// spaced values of a real one. On a space of whole dimensions the numbers are those of its mask.
class ActionMenu {
 public:
  static constexpr int kMaxSize = 1024;

  // "action_levels": how many values stand for each real dimension.
  static OptionSpec LevelsOption();
  static absl::StatusOr<ActionMenu> Create(const Space& space, int levels);

  int size() const { return size_; }
  const Space& space() const { return space_; }

  std::span<const float> operator[](int index) const {
    return std::span(actions_).subspan(index * space_.size(), space_.size());
  }
  void Write(int index, std::span<float> action) const {
    for (size_t i = 0; i < action.size(); ++i) action[i] = actions_[index * action.size() + i];
  }

  // The entry closest to an action that may have come from elsewhere.
  int Nearest(std::span<const float> action) const;

  // "left", or "torque -2".
  std::string Label(int index) const;

 private:
  struct Axis {
    int count;
    float low;
    float entries_per_unit;
  };

  Space space_;
  int size_ = 1;
  std::vector<Axis> axes_;
  std::vector<float> actions_;
};

}  // namespace quarry
