quarry_library(learners SELF_REGISTERING LINKS quarry::core Eigen3::Eigen)
