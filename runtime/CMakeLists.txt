add_library(graft_runtime SHARED version.cpp)
add_library(Graft::runtime ALIAS graft_runtime)
set_target_properties(graft_runtime PROPERTIES OUTPUT_NAME graft LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(graft_runtime PUBLIC cxx_std_20)
target_include_directories(graft_runtime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${GRAFT_GENERATED_DIR}>)
target_link_options(graft_runtime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic-functions)

# Each part may depend on those above it.
foreach(part support schema ir onnx io pass shape verify fold rewrite match quant passes plugin)
  add_subdirectory(${part})
endforeach()
