graft_part(emit SOURCES code.cpp compile.cpp emit.cpp expressions.cpp header.cpp rule.cpp tables.cpp
  DEPENDS graft_plan graft_library)
set_property(GLOBAL APPEND PROPERTY GRAFT_TOOL_PARTS graft_emit)
