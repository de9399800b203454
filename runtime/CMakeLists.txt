graft_shared_library(graft_runtime FILE graft EXPORT runtime SOURCES version.cpp)

# Each part may depend on those before it.
foreach(part support schema ir onnx io pass shape verify fold rewrite pattern match quant passes embed)
  add_subdirectory(${part})
endforeach()
