#pragma once

#include "core/spec.h"
#include "quarry/v1/environment.pb.h"

namespace quarry {

// For an observation, an action or the info of the client's own environment.
inline constexpr int kMaxDimensions = 1024;

// The client's description of its own environment, checked, with unnamed parts given names.
absl::StatusOr<EnvironmentSpec> ReadClientSpec(const v1::EnvironmentSpec& message);

}  // namespace quarry
