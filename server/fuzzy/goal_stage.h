// From the degree to which a goal is met to a reward.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/reward_stage.h"
#include "core/spec.h"

namespace quarry {

std::vector<OptionSpec> GoalOptions();

struct GoalSetup {
  // The user's alone, so that an error's line and column are theirs.
  std::string text;
  OptionValues options;
  // The discount of the seat's learner.
  double gamma = 0.99;
  // Need not outlive the call.
  const EnvironmentSpec* spec = nullptr;
  int seat = 0;
  int copies = 1;
};

// The stage also serves records with another number of copies.
absl::StatusOr<std::unique_ptr<RewardStage>> MakeGoalStage(const GoalSetup& setup);

}  // namespace quarry
