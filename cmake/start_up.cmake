# A short run spends more time starting its two programs than learning, so these cut that.

function(quarry_archive_beside target result)
  get_target_property(shared ${target} LOCATION)
  string(REGEX REPLACE "\\.so(\\.[0-9.]+)?$" ".a" archive "${shared}")
  set(${result} ${archive} PARENT_SCOPE)
endfunction()

# gRPC, Protobuf and Abseil are some fifty shared libraries. OpenSSL always stays shared, so that it
# gets the system's fixes.
quarry_archive_beside(gRPC::grpc grpc_archive)
include(CMakeDependentOption)
cmake_dependent_option(QUARRY_STATIC_GRPC "Link gRPC, Protobuf and Abseil into the programs" ON
                       "EXISTS ${grpc_archive};NOT QUARRY_SANITIZE" OFF)
if(QUARRY_STATIC_GRPC)
  string(TOUPPER ${CMAKE_BUILD_TYPE} configuration)
  get_directory_property(imported IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "^(gRPC|protobuf|absl)::")
  foreach(target IN LISTS imported)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(SHARED|UNKNOWN)_LIBRARY$")
      quarry_archive_beside(${target} archive)
      set_property(TARGET ${target} PROPERTY IMPORTED_LOCATION_${configuration} ${archive})
    endif()
  endforeach()
endif()

# For the programs to link. The libraries do without it, since a user's code may want the timer.
add_library(quarry_start_up INTERFACE)
if(hwy_VERSION VERSION_LESS 1.3)
  add_library(quarry_no_highway_timer OBJECT ${CMAKE_CURRENT_LIST_DIR}/no_highway_timer.cc)
  target_link_libraries(quarry_no_highway_timer PRIVATE hwy::hwy)
  target_link_libraries(quarry_start_up INTERFACE $<TARGET_OBJECTS:quarry_no_highway_timer>)
endif()
