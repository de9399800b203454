file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_runtime_part(shape SOURCES ${sources} DEPENDS graft_pass graft_io graft_onnx graft_ir)
