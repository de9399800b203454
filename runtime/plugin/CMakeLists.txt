graft_runtime_part(plugin SOURCES plugin.cpp DEPENDS graft_match graft_pass graft_shape ${CMAKE_DL_LIBS})
