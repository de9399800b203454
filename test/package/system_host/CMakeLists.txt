# A host with its own LLVM, protobuf and ONNX, as the system has them.
cmake_minimum_required(VERSION 3.25)
project(SystemHost LANGUAGES CXX)

find_package(Graft REQUIRED)

add_executable(host host.cpp)
graft_add_rules(host FILES host.rules)
target_compile_definitions(host PRIVATE ONNX_ML ONNX_NAMESPACE=onnx)
target_include_directories(host SYSTEM PRIVATE /usr/lib/llvm-14/include)
target_link_libraries(host PRIVATE Graft::std onnx onnx_proto protobuf LLVM-14)
