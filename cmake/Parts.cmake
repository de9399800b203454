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
# Assertions in the environment's headers would put its path into the binaries.
target_compile_options(graft_options INTERFACE -fmacro-prefix-map=${LLVM_INSTALL_PREFIX}/=)
target_link_options(graft_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)
target_link_libraries(graft_options INTERFACE graft_llvm)

# graft_part(NAME SOURCES … [DEPENDS …]): one folder's code, as the static library graft_NAME.
function(graft_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_library(graft_${name} STATIC ${arg_SOURCES})
  target_link_libraries(graft_${name} PUBLIC graft_options ${arg_DEPENDS})
endfunction()

# graft_runtime_part(NAME SOURCES … [DEPENDS …]): a part of the runtime. The static library graft_runtime has them all.
function(graft_runtime_part name)
  graft_part(${name} ${ARGN})
  target_sources(graft_runtime PRIVATE $<TARGET_OBJECTS:graft_${name}>)
  target_link_libraries(graft_runtime PUBLIC graft_${name})
  set_property(GLOBAL APPEND PROPERTY GRAFT_PUBLIC_PARTS graft_${name})
endfunction()

# graft_loads_on_use(SOURCE NAME PATH REMEDY EXTRA): tells SOURCE where the build found a library, as GRAFT_NAME_LIBRARY,
# and what a user does who lacks it, as GRAFT_NAME_REMEDY. A wheel knows no path, and names its extra.
function(graft_loads_on_use source name path remedy extra)
  if(SKBUILD)
    set(path "")
    set(remedy "install it with: pip install 'onnx-graft[${extra}]'")
  endif()
  set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS
    GRAFT_${name}_LIBRARY="${path}" GRAFT_${name}_REMEDY="${remedy}")
endfunction()

# The C++ interface may change with each minor release.
set(GRAFT_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(GRAFT_EXPORTS ${GRAFT_GENERATED_DIR}/exports)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/graft/*.h)
add_custom_command(OUTPUT ${GRAFT_EXPORTS}.map ${GRAFT_EXPORTS}.list
  COMMAND ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/graft -DOUTPUT=${GRAFT_EXPORTS}
          -P ${CMAKE_CURRENT_LIST_DIR}/Exports.cmake
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/Exports.cmake ${headers}
  COMMENT "Listing the public symbols" VERBATIM)
add_custom_target(graft_exports DEPENDS ${GRAFT_EXPORTS}.map)

# graft_export_interface(TARGET): links the runtime and the optimizer whole into TARGET, and exports what the public
# headers declare. The program and the Python module do this too, since they need the internals. They also take
# libgraft's soname, so that the loader binds a plugin to them and loads no second copy.
function(graft_export_interface target)
  get_property(parts GLOBAL PROPERTY GRAFT_PUBLIC_PARTS)
  foreach(part ${parts})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${part}>)
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${part}>)
  endforeach()
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/runtime/support/older_libstdcxx.cpp)
  add_dependencies(${target} graft_exports)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${GRAFT_EXPORTS}.map)
  target_link_options(${target} PRIVATE LINKER:-soname=libgraft.so.${GRAFT_SOVERSION})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    target_link_options(${target} PRIVATE LINKER:--dynamic-list=${GRAFT_EXPORTS}.list)
  else()
    target_link_options(${target} PRIVATE LINKER:--version-script=${GRAFT_EXPORTS}.map LINKER:-Bsymbolic-functions)
  endif()
endfunction()
