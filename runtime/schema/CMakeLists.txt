graft_runtime_part(schema SOURCES element_type.cpp history.cpp optional_outputs.cpp parameters.cpp schema.cpp traits.cpp DEPENDS graft_support)

add_executable(graft-schema-docs generate_docs.cpp)
set_target_properties(graft-schema-docs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(graft-schema-docs PRIVATE -O0)
target_link_libraries(graft-schema-docs PRIVATE graft_schema graft_libonnx)

set(texts ${GRAFT_GENERATED_DIR}/schema_docs.inc)
add_custom_command(OUTPUT ${texts} COMMAND graft-schema-docs ${texts} DEPENDS graft-schema-docs
  COMMENT "Generating the operators' documentation")
add_custom_target(graft_schema_texts DEPENDS ${texts})
add_dependencies(generated-sources graft_schema_texts)
graft_part(schema_docs SOURCES documentation.cpp)
add_dependencies(graft_schema_docs graft_schema_texts)
