quarry_library(log COLD LINKS absl::strings spdlog::spdlog nlohmann_json::nlohmann_json)
