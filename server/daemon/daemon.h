#pragma once

#include "daemon/settings.h"

namespace quarry {

// Runs the server until it is told to stop, saves, and ends the process.
[[noreturn]] void Serve(const Settings& settings);

}  // namespace quarry
