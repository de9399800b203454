graft_part(plan SOURCES clause_order.cpp dump.cpp expressions.cpp lower.cpp plan.cpp tree.cpp DEPENDS graft_sema)
