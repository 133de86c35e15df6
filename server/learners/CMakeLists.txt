quarry_library(learners SELF_REGISTERING LINKS quarry::core quarry::fuzzy Eigen3::Eigen)
