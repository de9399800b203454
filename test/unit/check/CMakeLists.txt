graft_test(check SOURCES sandbox_test.cpp DEPENDS graft_check)
