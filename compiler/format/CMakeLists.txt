graft_part(format SOURCES format.cpp layout.cpp words.cpp DEPENDS graft_syntax)
set_property(GLOBAL APPEND PROPERTY GRAFT_TOOL_PARTS graft_format)
