quarry_test(manager LINKS quarry::session)
set_source_files_properties(fixtures_test.cc PROPERTIES COMPILE_DEFINITIONS
                            QUARRY_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
