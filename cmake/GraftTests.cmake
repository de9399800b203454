# graft_add_tests(NAME FOLDER [PLUGINS target …])
#
# Adds the CTest test NAME, which runs lit on the .onnxtxt and .test files under FOLDER. That needs no lit.cfg.py.
# In the tests, `graft` is this installation's, and loads the PLUGINS. lit and LLVM's FileCheck must be installed.
function(graft_add_tests name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PLUGINS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: graft_add_tests(NAME FOLDER [PLUGINS target ...])")
  endif()
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  find_program(GRAFT_LIT lit REQUIRED)
  list(TRANSFORM arg_PLUGINS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE plugins)
  list(JOIN plugins ":" plugins)
  add_test(NAME ${name} COMMAND ${GRAFT_LIT} --succinct --verbose ${GRAFT_LIT_CONFIG_DIR}
    --param tests=${folder} --param output=${CMAKE_CURRENT_BINARY_DIR}/${name}.output
    --param graft=$<TARGET_FILE:Graft::graft> "--param=plugins=${plugins}")
endfunction()
