#pragma once

#include <memory>
#include <vector>

#include "quarry/v1/study.pb.h"
#include "session/live/hosting.h"

namespace quarry {

// Makes a study's runs in the background, as many at once as there are threads, and yields each as
// it ends. The first message has no run. Closing the feed stops the work.
std::shared_ptr<Feed<v1::RunStudyResponse>> StartStudy(v1::Study study, std::vector<int> done,
                                                       Scheduler& scheduler,
                                                       const SizeLimits& limits);

}  // namespace quarry
