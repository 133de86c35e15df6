#include "envs/step_limit.h"

namespace quarry {

OptionSpec StepLimitOption(int default_steps) {
  return IntegerOption("max_episode_steps", default_steps, 0, 1'000'000,
                       "Steps after which an episode is truncated; 0 for never");
}

int StepLimit(const Options& options) {
  return static_cast<int>(options.Integer("max_episode_steps"));
}

}  // namespace quarry
