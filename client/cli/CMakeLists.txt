find_package(yaml-cpp CONFIG REQUIRED)
# Before 0.8 the target had no namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

quarry_folder_sources(sources *.cc)
add_executable(quarry ${sources})
target_include_directories(quarry PRIVATE ${PROJECT_SOURCE_DIR}/client)
target_compile_definitions(quarry PRIVATE QUARRY_VERSION="${PROJECT_VERSION}")
# The work is done in the libraries, which -O0 would slow by lending them its copies of templates.
target_compile_options(quarry PRIVATE -Og)
target_link_libraries(quarry PRIVATE quarry::client quarry::analysis quarry::store quarry::text
                                     CLI11::CLI11 nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp
                                     absl::synchronization absl::time quarry_start_up)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB studies CONFIGURE_DEPENDS papers/*.yaml)
quarry_embed(quarry PaperStudies ${studies})
