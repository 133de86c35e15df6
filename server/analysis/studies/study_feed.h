#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "quarry/v1/study.pb.h"
#include "session/live/hosting.h"

namespace quarry {

// Claims the room for one run of so many bytes, until the result is dropped.
using RunRoom = std::function<absl::StatusOr<std::shared_ptr<void>>(size_t bytes)>;

// Makes a study's runs in the background, as many at once as there are threads and room for, and
// yields each as it ends. The first message has no run. Closing the feed stops the work.
std::shared_ptr<Feed<v1::RunStudyResponse>> StartStudy(v1::Study study, std::vector<int> done,
                                                       Scheduler& scheduler,
                                                       const SizeLimits& limits, RunRoom room);

}  // namespace quarry
