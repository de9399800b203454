graft_test(host SOURCES run_test.cpp DEPENDS Graft::std)
graft_test(own-ir SOURCES host_test.cpp model_host.cpp DEPENDS graft_host graft_std graft_runtime graft_random_model)
graft_test(c SOURCES c_test.cpp DEPENDS Graft::std)
