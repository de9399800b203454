graft_test(ir SOURCES edit_test.cpp graph_test.cpp tensor_test.cpp DEPENDS graft_runtime)
