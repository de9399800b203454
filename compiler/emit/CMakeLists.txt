graft_part(emit SOURCES code.cpp compile.cpp emit.cpp expressions.cpp header.cpp rule.cpp tables.cpp
  DEPENDS graft_plan graft_library)
