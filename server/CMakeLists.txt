quarry_add_subdirectories(.)

if(QUARRY_NETWORK)
  add_executable(quarryd main.cc)
  target_compile_definitions(quarryd PRIVATE QUARRY_VERSION="${PROJECT_VERSION}")
  # Not -O0: the program's copies of templates such as std::string also serve every library.
  target_compile_options(quarryd PRIVATE -O1)
  target_link_libraries(quarryd PRIVATE quarry::daemon quarry_start_up CLI11::CLI11)
  # Reflection needs the descriptor of every service, even one whose file declares no message.
  set_property(TARGET quarryd PROPERTY LINK_LIBRARY_OVERRIDE_quarry_stubs WHOLE_ARCHIVE)
endif()
