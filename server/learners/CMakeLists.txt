quarry_library(learners SELF_REGISTERING LINKS quarry::core quarry::fuzzy absl::flat_hash_map Eigen3::Eigen)
# GCC takes a file in a unity build for a header, and warns of its coroutines' file-local types.
target_compile_options(quarry_learners PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
