#pragma once

#include <functional>
#include <string>
#include <vector>

#include "quarry/v1/plot.pb.h"
#include "session/blueprint.h"
#include "session/snapshot.h"

namespace quarry {

// "curve" and, where it says more, "success". Cheap, and empty until an episode or a check ends.
std::vector<v1::Plot> PlotCurves(const v1::SessionRecord& record, const EnvironmentSpec& spec);

// Every picture that suits the checkpoint. It may take some seconds.
absl::StatusOr<std::vector<v1::Plot>> PlotCheckpoint(const Snapshot& snapshot,
                                                     const v1::PlotOptions& options,
                                                     const SizeLimits& limits = {},
                                                     const std::function<bool()>& cancelled = {});

std::string CheckpointPage(const v1::SessionRecord& record, std::vector<v1::Plot> plots);

}  // namespace quarry
