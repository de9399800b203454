graft_runtime_part(host SOURCES plugin.cpp run.cpp DEPENDS graft_io graft_match graft_pass graft_shape ${CMAKE_DL_LIBS})
