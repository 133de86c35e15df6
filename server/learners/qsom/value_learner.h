// Q-learning on any ValueFunction: one update for each step as it comes, and backward replay of
// recent stretches with lambda-returns. qsom, modular-q and qcon all learn this way, so that a
// comparison between them is one of representations.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/learner.h"
#include "learners/exploration.h"
#include "learners/qsom/value_function.h"
#include "learners/warm_up.h"

namespace quarry {

struct ValueLearnerDefaults {
  double gamma = 0;
  double lambda = 0;
  double replay = 0;
  int replay_window = 0;
  int settling_steps = 0;
  ExplorationDefaults exploration;
};

std::vector<OptionSpec> ValueLearnerOptions(const ValueLearnerDefaults& defaults);

// The most bytes held beside the ValueFunction.
size_t ValueLearnerMemory(const LearnerSetup& setup);

// `make` takes its initial weights from the given stream.
absl::StatusOr<std::unique_ptr<Learner>> CreateValueLearner(
    const LearnerSetup& setup,
    const std::function<std::unique_ptr<ValueFunction>(const RangedSetup&, Random&)>& make);

// The options "spill" and "initial_value".
OptionSpec SpillOption(double default_value);
OptionSpec StartingValueOption(double default_value);

}  // namespace quarry
