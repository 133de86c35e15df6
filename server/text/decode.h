#pragma once

#include <string>

#include "core/status.h"

namespace quarry {

// A file's bytes as UTF-8 with "\n" line ends and no byte order mark. Takes UTF-8, and UTF-16 that
// starts with its mark; anything else is refused with the line where it goes wrong.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

}  // namespace quarry
