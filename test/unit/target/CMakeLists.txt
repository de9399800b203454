graft_test(target SOURCES compiled_test.cpp DEPENDS graft_std)
graft_compile_rules(test-target NAME adder FILES adder.rules)
