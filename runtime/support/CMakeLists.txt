graft_runtime_part(support SOURCES file.cpp result.cpp text.cpp)
