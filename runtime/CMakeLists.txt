add_library(graft_runtime STATIC)

# Each part depends only on those before it, except that shape and fold look up the records in ops.
foreach(part support schema ir onnx io pass shape ort fold symbolic ops verify rewrite pattern match target quant structural host)
  add_subdirectory(${part})
endforeach()
