add_executable(graft-schema-table generate_table.cpp)
set_target_properties(graft-schema-table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(graft-schema-table PRIVATE -O0)
target_link_libraries(graft-schema-table PRIVATE graft_libonnx)

set(tables ${GRAFT_GENERATED_DIR}/graft/op.h ${GRAFT_GENERATED_DIR}/schema_table.inc ${GRAFT_GENERATED_DIR}/schema_docs.inc)
add_custom_command(OUTPUT ${tables} COMMAND graft-schema-table ${tables} DEPENDS graft-schema-table
  COMMENT "Generating the schema table")
add_custom_target(graft_schema_table DEPENDS ${tables})
add_dependencies(generated-sources graft_schema_table)
add_dependencies(graft_options graft_schema_table)

graft_runtime_part(schema SOURCES element_type.cpp history.cpp optional_outputs.cpp parameters.cpp schema.cpp traits.cpp DEPENDS graft_support)
graft_part(schema_docs SOURCES documentation.cpp)
