quarry_library(session LINKS quarry::core quarry::proto quarry::envs quarry::learners
                             quarry::fuzzy quarry::store quarry::log)
# Their loops over copies are worth vectorising.
if(NOT QUARRY_SANITIZE)
  set_source_files_properties(episode_tally.cc packed.cc session.cc PROPERTIES COMPILE_OPTIONS -O3)
endif()
