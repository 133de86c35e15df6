# Two Debian packages: quarry and libquarry-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Quarry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "server for reinforcement-learning environments and learners")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME quarry)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The gRPC server quarryd, and the quarry command.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libquarry-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The C++ client and the learning library, for CMake.")
string(JOIN ", " CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
       pkg-config libgrpc++-dev protobuf-compiler-grpc libprotobuf-dev libabsl-dev libssl-dev
       libhwy-dev libeigen3-dev libxxhash-dev libspdlog-dev nlohmann-json3-dev libcsv-dev)

include(CPack)
