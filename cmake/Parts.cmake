set(GRAFT_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GRAFT_GENERATED_DIR}/graft)

# Every generated source and header. The lint needs them, and nothing else built.
add_custom_target(generated-sources)

# What all of the project's own code is compiled with. Public headers are "graft/…"; the others are named
# from the root, or from the folder of generated code.
add_library(graft_options INTERFACE)
target_include_directories(graft_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR} ${GRAFT_GENERATED_DIR})
target_compile_options(graft_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition -fvisibility-inlines-hidden
  -ffunction-sections -ffp-contract=off
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-dangling-reference>)
target_link_options(graft_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)
target_link_libraries(graft_options INTERFACE graft_llvm)

# graft_part(NAME SOURCES … [DEPENDS …]): one folder's code, as the static library graft_NAME.
function(graft_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_library(graft_${name} STATIC ${arg_SOURCES})
  target_link_libraries(graft_${name} PUBLIC graft_options ${arg_DEPENDS})
endfunction()

# graft_runtime_part(NAME SOURCES … [DEPENDS …]): a part that is linked whole into the shared runtime.
function(graft_runtime_part name)
  graft_part(${name} ${ARGN})
  target_link_libraries(graft_runtime PRIVATE $<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,graft_${name}>>)
  set_property(TARGET graft_runtime PROPERTY LINK_LIBRARY_OVERRIDE_graft_${name} WHOLE_ARCHIVE)
endfunction()
