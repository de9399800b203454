graft_test(quant-property SOURCES moves_test.cpp DEPENDS graft_runtime)
