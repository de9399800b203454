graft_test(structural SOURCES passes_test.cpp scale_test.cpp DEPENDS graft_runtime)
