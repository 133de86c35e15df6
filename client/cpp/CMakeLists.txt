quarry_library(client LINKS quarry::core quarry::stubs quarry::text)
target_include_directories(quarry_client PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
