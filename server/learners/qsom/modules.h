// Splits an observation into modules, so that one small map or table can judge each in turn.
#pragma once

#include "core/spec.h"

namespace quarry {

// A module is one block of the seat's largest interchangeable group, after all the dimensions
// outside that group. With no group, the whole observation is the only module.
class Modules {
 public:
  explicit Modules(const SeatSpec& seat) : dimensions_(static_cast<int>(seat.observation.size())) {
    for (const InterchangeableGroup& group : seat.groups) {
      if (group.width * group.count > group_.width * group_.count) group_ = group;
    }
  }

  int count() const { return group_.count; }
  int shared_width() const { return dimensions_ - group_.count * group_.width; }
  int block_width() const { return group_.width; }
  int width() const { return shared_width() + block_width(); }

  // The observation's dimension that is input `i` of a module.
  int Dimension(int module, int i) const {
    if (i >= shared_width()) return group_.first + module * group_.width + i - shared_width();
    return i < group_.first ? i : i + group_.count * group_.width;
  }

 private:
  int dimensions_;
  InterchangeableGroup group_ = {.first = 0, .width = 0, .count = 1};
};

}  // namespace quarry
