#pragma once

#include <optional>
#include <string>

#include "cli/frame/arguments.h"
#include "cli/frame/context.h"

namespace quarry::cli {

// Draws a session's first copy at intervals, until it finishes or fails, the user interrupts, or
// `limit` pictures are drawn. A terminal gets one moving picture, and a file one after another.
absl::Status WatchScenes(const Context& context, const client::Client& server,
                         const std::string& name, Seconds interval, std::optional<int64_t> limit);

}  // namespace quarry::cli
