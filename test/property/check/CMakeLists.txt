file(GLOB_RECURSE library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.rules)

list(FILTER library EXCLUDE REGEX "/lowering/without_kernel.rules$")

# Fails if a rule fails or is untested. Each file is checked alone, since files may share the name of a set.
foreach(file ${library})
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
  # A lowering is for any backend, so it may build what ONNX Runtime has no kernel for.
  set(strict --strict)
  if(name MATCHES "^rules/lowering/")
    set(strict)
  endif()
  add_test(NAME standard-${name} COMMAND graft check ${file} ${strict} --trials 200)
endforeach()

list(FILTER library EXCLUDE REGEX "/rules/(lowering|targets)/")
add_test(NAME standard-rule-mutants COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/mutants.py $<TARGET_FILE:graft> ${library})
set_tests_properties(standard-rule-mutants PROPERTIES LABELS slow TIMEOUT 3600)

set(prove python ${PROJECT_SOURCE_DIR}/scripts/prove.py --graft $<TARGET_FILE:graft>)
add_test(NAME proofs-quick COMMAND ${prove} rules/activations.rules rules/logic.rules rules/statistics.rules
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME proofs COMMAND ${prove})
set_tests_properties(proofs PROPERTIES LABELS slow TIMEOUT 3600)
