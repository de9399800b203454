find_path(GRAFT_Z3_INCLUDE_DIR z3.h REQUIRED)
find_library(GRAFT_Z3_LIBRARY z3)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_part(check SOURCES ${sources}
  DEPENDS graft_interpret graft_io graft_match graft_meanings graft_ort graft_rewrite graft_sema graft_shape
          graft_verify ${CMAKE_DL_LIBS})
target_include_directories(graft_check SYSTEM PRIVATE ${GRAFT_Z3_INCLUDE_DIR})
graft_loads_on_use(prove/z3_library.cpp Z3 "${GRAFT_Z3_LIBRARY}" "install libz3" prove)
