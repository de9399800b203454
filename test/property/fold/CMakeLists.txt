graft_test(fold-property SOURCES against_ort_test.cpp random_nodes.cpp DEPENDS graft_runtime)
