if(NOT QUARRY_NETWORK)
  return()
endif()
quarry_benchmark(hunt_speed SOURCES lockstep.cc LINKS quarry::stubs)
