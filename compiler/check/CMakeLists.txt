file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_part(check SOURCES ${sources} DEPENDS graft_interpret)
