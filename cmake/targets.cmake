# Adds each child of `folder` that has a CMakeLists.txt.
function(quarry_add_subdirectories folder)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH child)
    add_subdirectory(${child})
  endforeach()
endfunction()

# Lists the sources in and below this folder. A Highway kernel includes its own file once for each
# instruction set, so it cannot share a unity file.
function(quarry_folder_sources result pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${pattern})
  foreach(source IN LISTS sources)
    file(STRINGS ${source} dispatches REGEX "foreach_target.h" LIMIT_COUNT 1)
    if(dispatches)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
    if(dispatches AND QUARRY_SANITIZE)
      # Otherwise its vectors live on the stack, where every use of one is checked.
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS
                                  "-O2;-fno-sanitize-address-use-after-scope")
    endif()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Builds this folder as the library quarry::NAME.
#   SELF_REGISTERING  Its files register themselves, so the linker must keep those nothing calls.
#   COLD              It is off the hot path: build time matters more than the last of the speed.
function(quarry_library name)
  cmake_parse_arguments(ARG "SELF_REGISTERING;COLD" "" "LINKS" ${ARGN})
  quarry_folder_sources(sources *.cc)
  set(archive quarry_${name})
  add_library(${archive} STATIC ${sources})
  target_include_directories(${archive} PUBLIC ${PROJECT_SOURCE_DIR}/server)
  target_link_libraries(${archive} PUBLIC ${ARG_LINKS})
  if(QUARRY_SANITIZE AND NOT name MATCHES "^(core|envs|fuzzy|learners)$")
    # Optimising instrumented code is slow, and pays only where the tests spend their time.
    target_compile_options(${archive} PRIVATE -O0)
  elseif(ARG_COLD)
    target_compile_options(${archive} PRIVATE -O1)
  endif()
  if(ARG_SELF_REGISTERING)
    add_library(${archive}_whole INTERFACE)
    target_link_libraries(${archive}_whole INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${archive}>")
    add_library(quarry::${name} ALIAS ${archive}_whole)
  else()
    add_library(quarry::${name} ALIAS ${archive})
  endif()
endfunction()

# Builds this folder's tests as one program, NAME_test, which `ctest` runs.
function(quarry_test name)
  cmake_parse_arguments(ARG "" "" "LINKS" ${ARGN})
  quarry_folder_sources(sources *.cc)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARG_LINKS} quarry_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# Builds the program NAME_bench, which only `./dev bench` asks for.
function(quarry_benchmark name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name}_bench EXCLUDE_FROM_ALL ${ARG_SOURCES})
  target_include_directories(${name}_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_bench PRIVATE ${ARG_LINKS})
endfunction()
