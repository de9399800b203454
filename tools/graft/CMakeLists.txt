# Each file in commands/ is a subcommand: split_heads.cpp defines `split-heads` with defineSplitHeads().
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
file(GLOB shared CONFIGURE_DEPENDS *.cpp draw/*.cpp)
set(table "")
foreach(file ${commands})
  cmake_path(GET file STEM stem)
  string(REPLACE "_" "-" name ${stem})
  string(REPLACE "_" ";" words ${stem})
  set(function define)
  foreach(word ${words})
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND function ${initial}${rest})
  endforeach()
  string(APPEND table "GRAFT_COMMAND(\"${name}\", ${function})\n")
endforeach()
file(CONFIGURE OUTPUT ${GRAFT_GENERATED_DIR}/commands.inc CONTENT "${table}")

add_executable(graft ${shared} ${commands})
target_link_libraries(graft PRIVATE
  graft_check graft_driver graft_emit graft_format graft_interpret graft_library graft_lsp graft_sema CLI11::CLI11)
graft_export_interface(graft)
# Binding the shared library takes as long as optimizing a small model. What is loaded later brings its own.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_link_options(graft PRIVATE -static-libstdc++)
endif()
add_executable(Graft::graft ALIAS graft)

# For a project that has fetched Graft.
include(${PROJECT_SOURCE_DIR}/cmake/GraftMlir.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/GraftTests.cmake)
set(GRAFT_MLIR_SOURCE_DIR ${PROJECT_SOURCE_DIR}/hosts/mlir CACHE INTERNAL "")
set(GRAFT_LIT_CONFIG_DIR ${PROJECT_SOURCE_DIR}/tools/lit CACHE INTERNAL "")

# Where to look for Graphviz when it is not on PATH.
find_program(GRAFT_DOT dot)
cmake_path(GET GRAFT_DOT PARENT_PATH graphviz)
if(SKBUILD)
  set(graphviz /usr/bin)
endif()
set_source_files_properties(draw/picture.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_GRAPHVIZ_DIR="${graphviz}")
