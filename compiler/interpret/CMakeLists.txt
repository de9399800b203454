graft_part(interpret SOURCES evaluator.cpp explain.cpp load.cpp machine.cpp reasons.cpp table.cpp
  DEPENDS graft_plan graft_library graft_runtime)
set_property(GLOBAL APPEND PROPERTY GRAFT_TOOL_PARTS graft_interpret)
