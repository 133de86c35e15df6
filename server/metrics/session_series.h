// The series that have a session's name as a label. They are read at each scrape, so none outlives
// its session.
#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "session/stored/session_manager.h"

namespace quarry {

// Covers at most `most` stored sessions, the active ones first. Also gives the longest stall among
// all sessions, so that an alert does not depend on which are covered.
std::vector<prometheus::MetricFamily> CollectSessionSeries(const SessionManager& sessions,
                                                           size_t most);

}  // namespace quarry
