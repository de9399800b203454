graft_test(shape SOURCES dim_test.cpp inference_test.cpp scope_test.cpp upkeep_test.cpp DEPENDS graft_runtime)
