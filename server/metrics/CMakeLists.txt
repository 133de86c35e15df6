if(NOT QUARRY_NETWORK)
  return()
endif()

find_package(prometheus-cpp CONFIG REQUIRED)
quarry_library(metrics COLD LINKS quarry::http quarry::session prometheus-cpp::core)
