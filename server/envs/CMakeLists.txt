quarry_library(envs SELF_REGISTERING LINKS quarry::core quarry::fuzzy quarry::text)
