cmake_minimum_required(VERSION 3.25)
project(OwnIr LANGUAGES CXX)

if(NOT TARGET Graft::runtime)
  find_package(Graft REQUIRED)
endif()

add_executable(toyc adaptor.cpp toyc.cpp)
target_link_libraries(toyc PRIVATE Graft::std)
