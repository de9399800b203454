graft_runtime_part(support SOURCES result.cpp text.cpp)
