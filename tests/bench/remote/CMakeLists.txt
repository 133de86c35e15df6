if(NOT QUARRY_NETWORK)
  return()
endif()
quarry_benchmark(remote SOURCES main.cc echo_server.cc LINKS quarry::client)
