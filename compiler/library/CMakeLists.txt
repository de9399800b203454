# The standard library's text, for `import "std/…"` and for --explain.
set(folder ${PROJECT_SOURCE_DIR}/rules)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/standard_library.cpp)
set(traits ${GRAFT_GENERATED_DIR}/traits.inc)
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.rules)
# It changes when a file is removed, which no time stamp shows.
file(CONFIGURE OUTPUT files.txt CONTENT "${files}")

add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DTRAITS=${traits} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake groups.cmake ${traits} ${CMAKE_CURRENT_BINARY_DIR}/files.txt ${files}
  COMMENT "Embedding the standard library" VERBATIM)
graft_part(library SOURCES ${embedded})
add_dependencies(graft_library graft_record_tables)
