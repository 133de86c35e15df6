// Lets a learner that needs bounds, or a sample of states, start without them. It plays at random
// and keeps what it sees; then the real learner is made, and is shown all of it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/learner.h"

namespace quarry {

// What a learner is made from once its ranges are known.
struct RangedSetup : LearnerSetup {
  // `seat.observation` has a usable range in every dimension.
  ActionMenu menu;
  // The observations of the warm-up, row after row. Empty without one, and when about to be loaded.
  std::span<const float> sample;
};

using RangedFactory = std::function<std::unique_ptr<Learner>(const RangedSetup&)>;

// ranges, warm_up and action_levels.
std::vector<OptionSpec> RangedOptions();

// The most that a warm-up holds.
size_t WarmUpMemory(const LearnerSetup& setup);

// The number of menu entries, or 1 if the action space has no menu. For memory estimates.
size_t MenuSize(const LearnerSetup& setup);

// Calls `make` at once if every range is known and no sample is wanted, and otherwise after the
// warm-up. It may be called more than once.
absl::StatusOr<std::unique_ptr<Learner>> CreateRanged(const LearnerSetup& setup, RangedFactory make,
                                                      bool wants_sample = false);

}  // namespace quarry
