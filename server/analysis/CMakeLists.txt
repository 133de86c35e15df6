quarry_library(analysis LINKS quarry::session quarry::fuzzy quarry::text nlohmann_json::nlohmann_json)
