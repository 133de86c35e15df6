#pragma once

#include "core/status.h"
#include "core/transition.h"

namespace quarry {

// Stands between an outcome and one seat's player, and decides what the step was worth to it.
// It keeps nothing from one step to the next.
class RewardStage {
 public:
  virtual ~RewardStage() = default;

  // Writes the seat's `reward` and `degree` for every live copy, from the rest of the record.
  // An error refuses the step.
  virtual absl::Status Apply(int seat, StepRecord& step) = 0;

  // Whether only the degree of an episode's last step matters.
  virtual bool judges_outcome_only() const { return false; }
};

}  // namespace quarry
