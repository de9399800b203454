graft_runtime_part(support SOURCES file.cpp installation.cpp result.cpp source_file.cpp text.cpp version.cpp DEPENDS ${CMAKE_DL_LIBS})
