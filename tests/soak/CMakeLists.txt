# It links only in the build that tests/soak/run makes for it. Elsewhere it is there to be linted.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc ${PROJECT_SOURCE_DIR}/server/rpc/dm_env_rpc/tensors.cc)
target_link_libraries(fuzzer PRIVATE quarry::analysis quarry_test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_compile_options(fuzzer PRIVATE -O0)
