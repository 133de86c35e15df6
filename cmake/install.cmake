# What `cmake --install` and `cpack` ship, as two components: the programs, and the libraries with
# their headers and CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/quarry)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Quarry)

# Exports quarry::NAME, and every library of ours that it links, under the names they have here.
function(quarry_install_library name)
  set(archive quarry_${name})
  get_target_property(installed ${archive} EXPORT_NAME)
  if(installed)
    return()
  endif()
  get_target_property(front quarry::${name} ALIASED_TARGET)
  set_property(TARGET ${archive} PROPERTY EXPORT_NAME ${name}_archive)
  set_property(TARGET ${front} PROPERTY EXPORT_NAME ${name})
  set(targets ${archive})
  if(NOT front STREQUAL archive)
    list(APPEND targets ${front})
    # CMake does not rename a target inside $<LINK_LIBRARY> when it exports it.
    get_target_property(whole ${front} INTERFACE_LINK_LIBRARIES)
    string(REPLACE ${archive} quarry::${name}_archive exported ${whole})
    set_property(TARGET ${front} PROPERTY INTERFACE_LINK_LIBRARIES
                 $<BUILD_INTERFACE:${whole}> $<INSTALL_INTERFACE:${exported}>)
  endif()

  foreach(property INTERFACE_INCLUDE_DIRECTORIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
    get_property(folders TARGET ${archive} PROPERTY ${property})
    list(TRANSFORM folders REPLACE "^.+$" "$<BUILD_INTERFACE:\\0>")
    set_property(TARGET ${archive} PROPERTY ${property} ${folders})
  endforeach()
  target_compile_features(${archive} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  install(TARGETS ${targets} EXPORT Quarry ARCHIVE COMPONENT libraries
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/server/${name})
    install(DIRECTORY server/${name} DESTINATION ${headers} COMPONENT libraries
            FILES_MATCHING PATTERN *.h)
  endif()

  get_target_property(links ${archive} INTERFACE_LINK_LIBRARIES)
  list(FILTER links INCLUDE REGEX "^quarry::")
  list(TRANSFORM links REPLACE "^quarry::" "")
  foreach(link IN LISTS links)
    quarry_install_library(${link})
  endforeach()
endfunction()

quarry_install_library(session)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/quarry/v1 DESTINATION ${headers} COMPONENT libraries
        FILES_MATCHING PATTERN *.h)
if(QUARRY_NETWORK)
  quarry_install_library(client)
  install(DIRECTORY client/cpp/quarry/client DESTINATION ${headers} COMPONENT libraries
          FILES_MATCHING PATTERN *.h)
  install(TARGETS quarryd quarry RUNTIME COMPONENT programs)
  # Libraries outside the system's folders, such as conda's, must still be found after installing.
  set_property(TARGET quarryd quarry PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(DIRECTORY proto DESTINATION ${CMAKE_INSTALL_DATADIR}/quarry COMPONENT programs
        FILES_MATCHING PATTERN *.proto)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/quarry RENAME copyright
        COMPONENT programs)
if(QUARRY_STATIC_GRPC)
  # The programs then contain these libraries, whose licences ask for their notices to go along.
  foreach(library grpc protobuf absl)
    install(FILES /usr/share/doc/lib${library}-dev/copyright RENAME copyright.${library} OPTIONAL
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/quarry COMPONENT programs)
  endforeach()
endif()

install(EXPORT Quarry NAMESPACE quarry:: FILE QuarryTargets.cmake DESTINATION ${package}
        COMPONENT libraries)
configure_file(deploy/packaging/QuarryConfig.cmake.in QuarryConfig.cmake @ONLY)
write_basic_package_version_file(QuarryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/QuarryConfig.cmake ${PROJECT_BINARY_DIR}/QuarryConfigVersion.cmake
        DESTINATION ${package} COMPONENT libraries)

include(deploy/packaging/debian.cmake)
