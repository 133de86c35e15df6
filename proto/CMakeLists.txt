# Messages go in quarry::proto. Files named *_service.proto also get gRPC stubs, in quarry::stubs,
# so that the learning code never sees a gRPC header.
file(GLOB_RECURSE messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
set(services ${messages})
list(FILTER services INCLUDE REGEX "_service.proto$")
list(FILTER messages EXCLUDE REGEX "_service.proto$")

function(quarry_proto_library name)
  add_library(quarry_${name} STATIC ${ARGN})
  add_library(quarry::${name} ALIAS quarry_${name})
  target_include_directories(quarry_${name} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(quarry_${name} PRIVATE -O1 -w)
  # Generated files reuse file-local names.
  set_target_properties(quarry_${name} PROPERTIES UNITY_BUILD OFF)
  protobuf_generate(TARGET quarry_${name} LANGUAGE cpp)
endfunction()

quarry_proto_library(proto ${messages})
target_link_libraries(quarry_proto PUBLIC protobuf::libprotobuf)

if(QUARRY_NETWORK AND services)
  quarry_proto_library(stubs ${services})
  protobuf_generate(TARGET quarry_stubs LANGUAGE grpc PROTOS ${services}
                    GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
                    PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  target_link_libraries(quarry_stubs PUBLIC quarry::proto gRPC::grpc++)
endif()

if(QUARRY_SANITIZE STREQUAL "thread")
  # Seeing that macro, Protobuf's headers lay maps out differently from the system's library.
  target_compile_options(quarry_proto PUBLIC -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1 -O0)
endif()
