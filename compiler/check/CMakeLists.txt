file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_part(check SOURCES ${sources}
  DEPENDS graft_interpret graft_io graft_match graft_ort graft_rewrite graft_sema graft_shape graft_verify)
