graft_part(interpret SOURCES evaluator.cpp explain.cpp load.cpp machine.cpp reasons.cpp table.cpp
  DEPENDS graft_plan graft_library graft_runtime)
