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

# graft_shared_library(TARGET FILE name EXPORT name [SOURCES …]): a library that hosts link, as Graft::EXPORT.
function(graft_shared_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;EXPORT" "SOURCES")
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${target} SHARED ${arg_SOURCES} ${PROJECT_SOURCE_DIR}/runtime/support/older_libstdcxx.cpp)
  add_library(Graft::${arg_EXPORT} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${arg_FILE} EXPORT_NAME ${arg_EXPORT} LINK_DEPENDS ${exports})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${GRAFT_GENERATED_DIR}>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
endfunction()
