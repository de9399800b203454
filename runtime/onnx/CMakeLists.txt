find_package(miniz REQUIRED CONFIG)

# Linking libonnx costs more than optimizing a large model, so what needs it is loaded on first use.
add_library(graft_libonnx_module MODULE module.cpp)
set_target_properties(graft_libonnx_module PROPERTIES OUTPUT_NAME graft-onnx)
target_link_libraries(graft_libonnx_module PRIVATE graft_options graft_schema graft_libonnx miniz::miniz)
# Its time is spent inside libonnx.
target_compile_options(graft_libonnx_module PRIVATE -O0)
target_link_options(graft_libonnx_module PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

graft_runtime_part(onnx SOURCES libonnx.cpp DEPENDS graft_support ${CMAKE_DL_LIBS})
add_dependencies(graft_onnx graft_libonnx_module)
target_compile_definitions(graft_onnx PRIVATE
  GRAFT_LIBONNX_MODULE="$<TARGET_FILE_NAME:graft_libonnx_module>"
  GRAFT_PROTOBUF_LIBRARY="$<TARGET_SONAME_FILE_NAME:protobuf::libprotobuf>")
