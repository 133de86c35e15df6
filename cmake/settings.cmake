set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Parsing the libraries' headers is most of the work, so files are compiled in groups.
option(CMAKE_UNITY_BUILD "Compile files in groups; OFF makes small changes quicker to build" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Files in a group; 0 for the whole target")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Contraction is off so that only an explicit MulAdd rounds differently from one CPU to the next.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
                    -Wno-unused-parameter -Wno-restrict -ffp-contract=off -fno-math-errno)
add_link_options(LINKER:--as-needed)
# CPUs that stop at SSSE3 or SSE4 take the portable target, which spares a copy of every kernel.
# Arm takes NEON, because the kernels keep vectors in structs, which SVE's cannot be.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
else()
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
endif()

if(QUARRY_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${QUARRY_SANITIZE} -fno-sanitize-recover=all -w)
  add_link_options(-fsanitize=${QUARRY_SANITIZE})
endif()
