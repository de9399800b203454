cmake_minimum_required(VERSION 3.25)
project(CppPatterns LANGUAGES CXX)

if(NOT TARGET Graft::runtime)
  find_package(Graft REQUIRED)
endif()

add_executable(cpp-patterns cpp_patterns.cpp)
target_link_libraries(cpp-patterns PRIVATE Graft::runtime)
