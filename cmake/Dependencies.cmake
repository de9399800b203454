# Everything here comes from environment.yml.
# Statically, so that the runtime brings no library that a host may have in another version.
set(ZLIB_USE_STATIC_LIBS ON)
find_package(LLVM REQUIRED CONFIG)
find_package(Protobuf REQUIRED CONFIG)
find_package(ONNX REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(Threads REQUIRED)

add_library(graft_llvm INTERFACE)
target_include_directories(graft_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(graft_llvm INTERFACE LLVMSupport)

add_library(graft_libonnx INTERFACE)
target_link_libraries(graft_libonnx INTERFACE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
# Under a host's ThreadSanitizer, protobuf's headers give each message a member that libonnx was built without.
target_compile_options(graft_libonnx INTERFACE -fno-sanitize=thread)
