add_executable(graft-pattern-ops generate_builders.cpp)
set_target_properties(graft-pattern-ops PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(graft-pattern-ops PRIVATE graft_schema)

set(builders ${GRAFT_GENERATED_DIR}/graft/pattern_ops.h)
add_custom_command(OUTPUT ${builders} COMMAND graft-pattern-ops ${builders} DEPENDS graft-pattern-ops
  COMMENT "Generating the operator builders")
add_custom_target(graft_pattern_ops DEPENDS ${builders})
add_dependencies(generated-sources graft_pattern_ops)
add_dependencies(graft_runtime graft_pattern_ops)

graft_runtime_part(pattern SOURCES matcher.cpp passes.cpp term.cpp
  DEPENDS graft_ir graft_pass graft_rewrite graft_shape)
