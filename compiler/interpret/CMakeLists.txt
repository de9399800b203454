graft_part(interpret SOURCES evaluator.cpp explain.cpp load.cpp machine.cpp reasons.cpp table.cpp
  DEPENDS graft_library graft_match graft_pass graft_plan graft_rewrite graft_sema graft_shape graft_target)
