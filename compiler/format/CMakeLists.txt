graft_part(format SOURCES format.cpp layout.cpp words.cpp DEPENDS graft_syntax)
