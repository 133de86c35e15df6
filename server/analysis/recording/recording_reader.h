#pragma once

#include <string>
#include <vector>

#include "core/status.h"
#include "quarry/v1/play.pb.h"
#include "quarry/v1/session.pb.h"

namespace quarry {

inline constexpr size_t kLargestRecording = size_t{256} << 20;

// Turns a CSV or JSON Lines file into lessons for Teach, a few megabytes each. Every row is checked
// first, and errors name the line and the column.
//
// `seat` is the session's seat to teach, or empty for its first with a learner. In a file of
// several seats, the rows of `recorded_seat` are taken, or else those of the seat that is taught.
absl::StatusOr<std::vector<v1::Transitions>> ReadRecording(absl::string_view bytes,
                                                           const v1::Session& session,
                                                           const std::string& seat = "",
                                                           const std::string& recorded_seat = "");

}  // namespace quarry
