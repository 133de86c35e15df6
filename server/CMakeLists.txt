quarry_add_subdirectories(.)

if(QUARRY_NETWORK)
  add_executable(quarryd main.cc)
  target_compile_definitions(quarryd PRIVATE QUARRY_VERSION="${PROJECT_VERSION}")
  target_compile_options(quarryd PRIVATE -O0)
  target_link_libraries(quarryd PRIVATE quarry::daemon CLI11::CLI11)
  # Reflection needs the descriptor of every service, even one whose file declares no message.
  set_property(TARGET quarryd PROPERTY LINK_LIBRARY_OVERRIDE_quarry_stubs WHOLE_ARCHIVE)
endif()
