quarry_library(fuzzy LINKS quarry::core)
