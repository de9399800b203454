graft_test(verify SOURCES difference_test.cpp inputs_test.cpp sandbox_test.cpp session_test.cpp DEPENDS graft_runtime)
