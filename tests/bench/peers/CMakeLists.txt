if(NOT QUARRY_NETWORK)
  return()
endif()
quarry_benchmark(peers SOURCES solve.cc LINKS quarry::session quarry_start_up)
