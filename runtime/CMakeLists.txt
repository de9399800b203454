graft_shared_library(graft_runtime FILE graft EXPORT runtime SOURCES version.cpp)

# Each part may depend on those before it.
foreach(part support schema ir onnx io pass shape ort fold verify rewrite pattern match quant structural host)
  add_subdirectory(${part})
endforeach()
