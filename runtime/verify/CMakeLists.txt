if(NOT TARGET graft_io OR NOT TARGET graft_pass)
  return()
endif()

find_path(GRAFT_ORT_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(GRAFT_ORT_LIBRARY onnxruntime)
find_package(ZLIB REQUIRED)

graft_runtime_part(verify
  SOURCES bisect.cpp compare.cpp difference.cpp inputs.cpp npz.cpp ort_library.cpp ort_values.cpp session.cpp stored_feeds.cpp
  DEPENDS graft_ir graft_io graft_pass ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(graft_verify SYSTEM PRIVATE ${GRAFT_ORT_INCLUDE_DIR})
set_source_files_properties(ort_library.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_ORT_LIBRARY="${GRAFT_ORT_LIBRARY}")
