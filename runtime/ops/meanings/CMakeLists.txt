# Only `graft check` needs them, so they are no part of libgraft.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
graft_part(meanings SOURCES ${sources} DEPENDS graft_symbolic)
