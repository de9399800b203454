graft_test(pass-orders SOURCES pass_orders_test.cpp DEPENDS graft_runtime graft_random_model)
