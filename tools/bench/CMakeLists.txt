add_executable(graft-bench-launch launch.cpp)
add_subdirectory(matching)

graft_add_plugin(graft-bench-twenty RULES twenty.rules)
set_target_properties(graft-bench-twenty PROPERTIES EXCLUDE_FROM_ALL ON)
