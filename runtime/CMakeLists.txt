add_library(graft_runtime STATIC)

# Each part may depend on those before it.
foreach(part support schema ir onnx io pass shape ort fold ops verify rewrite pattern match quant structural host)
  add_subdirectory(${part})
endforeach()
