// The server's log: one JSON object a line, on stderr. Never pass it a token.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"

namespace quarry {

enum class LogLevel : uint8_t { kInfo, kWarning, kError, kOff };

struct LogField {
  const char* name;
  std::variant<absl::string_view, int64_t> value;
};

// Log(LogLevel::kInfo, "session created", {{"session", name}});
void Log(LogLevel level, absl::string_view event, std::initializer_list<LogField> fields = {});

// The fields as one JSON object, on one line.
std::string JsonLine(std::initializer_list<LogField> fields);

void SetLogThreshold(LogLevel least);

}  // namespace quarry
