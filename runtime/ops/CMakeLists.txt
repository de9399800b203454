file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/ops/meanings/")
graft_runtime_part(ops SOURCES ${sources} DEPENDS graft_fold graft_ir graft_schema graft_shape graft_support)
# Vectorizes the marked loops, and needs no OpenMP library.
target_compile_options(graft_ops PRIVATE -fopenmp-simd)

set(tables ${GRAFT_GENERATED_DIR}/families.inc ${GRAFT_GENERATED_DIR}/traits.inc ${GRAFT_GENERATED_DIR}/contrib_names.inc)
add_custom_command(OUTPUT ${tables}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${GRAFT_GENERATED_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/tables.cmake
  DEPENDS tables.cmake ${sources}
  COMMENT "Listing the operators' traits" VERBATIM)
add_custom_target(graft_record_tables DEPENDS ${tables})
add_dependencies(generated-sources graft_record_tables)
add_dependencies(graft_schema graft_record_tables)

add_subdirectory(meanings)
