add_executable(graft-bench-launch launch.cpp)
add_subdirectory(matching)
