cmake_minimum_required(VERSION 3.25)
project(MlirPlugin LANGUAGES C CXX)

find_package(Graft REQUIRED)

# The rules and the native function of ../plugin, for `mlir-opt --load-pass-plugin=npu.so`.
graft_add_mlir_plugin(npu RULES ../plugin/npu.rules SOURCES ../plugin/npu.cpp)
