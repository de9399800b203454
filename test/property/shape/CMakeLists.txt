graft_test(shape-property SOURCES dims_test.cpp evaluate.cpp graphs_test.cpp random_graph.cpp DEPENDS graft_runtime)
