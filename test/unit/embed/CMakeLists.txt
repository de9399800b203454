graft_test(embed SOURCES run_test.cpp DEPENDS Graft::std)
