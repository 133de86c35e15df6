quarry_library(analysis LINKS quarry::session quarry::fuzzy quarry::text quarry::charts
                              nlohmann_json::nlohmann_json)
