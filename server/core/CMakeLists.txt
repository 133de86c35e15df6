quarry_library(core LINKS absl::status absl::statusor absl::strings absl::str_format hwy::hwy
                          PkgConfig::xxhash Threads::Threads)
