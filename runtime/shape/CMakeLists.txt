file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_runtime_part(shape SOURCES ${sources}
  DEPENDS graft_io graft_ir graft_onnx graft_ops graft_pass)
