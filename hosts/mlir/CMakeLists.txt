# The plugin that `./dev mlir-opt` loads. It is a project of its own, on an installed Graft.
cmake_minimum_required(VERSION 3.25)
project(GraftMlir LANGUAGES C CXX)

find_package(Graft REQUIRED)
# This checkout's sources rather than the installed copies.
set(GRAFT_MLIR_SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR})
graft_add_mlir_plugin(graft-mlir)

add_subdirectory(../../tools/bench/pdll pdll EXCLUDE_FROM_ALL)
