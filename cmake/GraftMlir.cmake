# graft_add_mlir_plugin(NAME [RULES a.rules …] [SOURCES a.cpp …] [NAMESPACE ns] [IMPORT_DIRS dir …])
#
# Builds NAME.so, for `mlir-opt --load-pass-plugin`. Its pass `graft` knows the standard rules, and all that
# graft_add_plugin() would bring with the same arguments. The project must enable C, for MLIR's package.
function(graft_add_mlir_plugin name)
  file(GLOB sources ${GRAFT_MLIR_SOURCE_DIR}/*.cpp)
  graft_add_plugin(${name} ${ARGN} SOURCES ${sources})
  graft_use_mlir(${name})
endfunction()

# MLIR's symbols come from the program that loads the plugin.
function(graft_use_mlir target)
  find_package(MLIR REQUIRED CONFIG)
  target_include_directories(${target} SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_link_options(${target} PRIVATE LINKER:-z,undefs)
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
endfunction()
