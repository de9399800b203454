cmake_minimum_required(VERSION 3.25)
project(NpuPlugin LANGUAGES CXX)

if(NOT TARGET Graft::runtime)
  find_package(Graft REQUIRED)
endif()

graft_add_plugin(npu RULES npu.rules SOURCES npu.cpp)
