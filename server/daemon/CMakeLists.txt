if(NOT QUARRY_NETWORK)
  return()
endif()

quarry_library(daemon COLD LINKS quarry::rpc quarry::metrics quarry::web)
