if(NOT QUARRY_NETWORK)
  return()
endif()

# Not CivetWeb, which prometheus-cpp brings: Debian 12's build crashes on TLS with OpenSSL 3.
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
quarry_library(http COLD LINKS quarry::core PkgConfig::microhttpd)
