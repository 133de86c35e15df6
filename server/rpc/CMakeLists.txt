if(NOT QUARRY_NETWORK)
  return()
endif()

find_package(OpenSSL REQUIRED)
quarry_library(rpc SELF_REGISTERING
               LINKS quarry::analysis quarry::stubs
                     gRPC::grpc++_reflection
                     OpenSSL::Crypto)
