quarry_library(store LINKS quarry::core)
