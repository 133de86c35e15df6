#pragma once

#include "core/options.h"

namespace quarry {

// The option from which every environment fills EnvironmentSpec::step_limit.
OptionSpec StepLimitOption(int default_steps);
int StepLimit(const Options& options);

}  // namespace quarry
