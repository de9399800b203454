cmake_minimum_required(VERSION 3.25)
project(CHost LANGUAGES C)

find_package(Graft REQUIRED)

add_executable(optimize optimize.c)
target_link_libraries(optimize PRIVATE Graft::c)
