// Between the core's descriptions and their messages.
#pragma once

#include "core/scene.h"
#include "core/spec.h"
#include "quarry/v1/environment.pb.h"

namespace quarry {

v1::EnvironmentSpec ToProto(const EnvironmentSpec& spec);
v1::Scene ToProto(const Scene& scene);

// Checks nothing.
EnvironmentSpec FromProto(const v1::EnvironmentSpec& message);

}  // namespace quarry
