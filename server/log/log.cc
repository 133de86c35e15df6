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
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err,
                                  spdlog::level::off};
  return kLevels[static_cast<size_t>(level)];
}

std::string Dump(nlohmann::ordered_json object, std::initializer_list<LogField> fields) {
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<absl::string_view>(&value)) {
      object[name] = std::string(*text);
    } else {
      object[name] = std::get<int64_t>(value);
    }
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void Log(LogLevel level, absl::string_view event, std::initializer_list<LogField> fields) {
  // The pattern has opened the object already.
  const std::string rest = Dump({{"event", std::string(event)}}, fields).substr(1);
  Logger().log(ToSpdlog(level), spdlog::string_view_t(rest));
}

std::string JsonLine(std::initializer_list<LogField> fields) {
  return Dump(nlohmann::ordered_json::object(), fields) + "\n";
}

void SetLogThreshold(LogLevel least) { Logger().set_level(ToSpdlog(least)); }

}  // namespace quarry
