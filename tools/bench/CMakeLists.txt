add_executable(graft-bench-launch launch.cpp)
