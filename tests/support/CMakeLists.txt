add_library(quarry_test_support INTERFACE)
target_include_directories(quarry_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(quarry_test_support INTERFACE quarry::core GTest::gmock)
