graft_test(fold SOURCES kernels_test.cpp large_tensors_test.cpp DEPENDS graft_runtime)
