quarry_library(learners SELF_REGISTERING LINKS quarry::core quarry::fuzzy absl::flat_hash_map Eigen3::Eigen)
