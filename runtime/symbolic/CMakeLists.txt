# Only `graft check` needs it, so it is no part of libgraft.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
graft_part(symbolic SOURCES ${sources} DEPENDS graft_ir graft_schema graft_support)
