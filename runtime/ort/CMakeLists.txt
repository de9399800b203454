find_path(GRAFT_ORT_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(GRAFT_ORT_LIBRARY onnxruntime)

graft_runtime_part(ort
  SOURCES library.cpp sandbox.cpp session.cpp tap.cpp values.cpp
  DEPENDS graft_io graft_ir graft_pass ${CMAKE_DL_LIBS})
target_include_directories(graft_ort SYSTEM PRIVATE ${GRAFT_ORT_INCLUDE_DIR})
graft_loads_on_use(library.cpp ORT "${GRAFT_ORT_LIBRARY}" "install it" verify)
