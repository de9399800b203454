graft_runtime_part(support SOURCES file.cpp result.cpp source_file.cpp text.cpp)
