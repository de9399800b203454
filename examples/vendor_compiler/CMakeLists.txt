cmake_minimum_required(VERSION 3.25)
project(VendorCompiler LANGUAGES CXX)

if(NOT TARGET Graft::runtime)
  find_package(Graft REQUIRED)
endif()

add_executable(acmec acmec.cpp)
graft_add_rules(acmec FILES lower.rules)
target_link_libraries(acmec PRIVATE Graft::std)
