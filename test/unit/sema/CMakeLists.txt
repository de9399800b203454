graft_test(sema SOURCES program_test.cpp DEPENDS graft_sema)
