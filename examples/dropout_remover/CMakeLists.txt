cmake_minimum_required(VERSION 3.25)
project(DropoutRemover LANGUAGES CXX)

if(NOT TARGET Graft::runtime)
  find_package(Graft REQUIRED)
endif()

add_executable(dropout-remover dropout_remover.cpp)
target_link_libraries(dropout-remover PRIVATE Graft::runtime)
