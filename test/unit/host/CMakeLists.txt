graft_test(host SOURCES run_test.cpp DEPENDS Graft::std)
