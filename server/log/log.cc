#include "log/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace quarry {
namespace {

spdlog::logger& Logger() {
  static const std::shared_ptr<spdlog::logger> logger = [] {
    auto made = spdlog::stderr_logger_mt("quarryd");
    made->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                      spdlog::pattern_time_type::utc);
    return made;
  }();
  return *logger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

}  // namespace

void Log(LogLevel level, absl::string_view event, std::initializer_list<LogField> fields) {
  nlohmann::ordered_json entry = {{"event", std::string(event)}};
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<absl::string_view>(&value)) {
      entry[name] = std::string(*text);
    } else {
      entry[name] = std::get<int64_t>(value);
    }
  }
  // The pattern has opened the object already.
  const std::string line =
      entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).substr(1);
  Logger().log(ToSpdlog(level), spdlog::string_view_t(line));
}

void SetLogThreshold(LogLevel least) { Logger().set_level(ToSpdlog(least)); }

}  // namespace quarry
