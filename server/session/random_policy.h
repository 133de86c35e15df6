#pragma once

#include <memory>

#include "core/policy.h"

namespace quarry {

// Draws uniformly from the actions that are allowed. Refuses an unbounded space.
absl::StatusOr<std::shared_ptr<const Policy>> MakeRandomPolicy(const Space& actions);

}  // namespace quarry
