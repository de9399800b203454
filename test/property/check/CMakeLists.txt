file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.rules ${PROJECT_SOURCE_DIR}/rules/optional/*.rules)

# Fails if a standard rule fails or is untested.
add_test(NAME standard-rules COMMAND graft check ${library} --strict --trials 200)

add_test(NAME standard-rule-mutants COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/mutants.py $<TARGET_FILE:graft> ${library})
set_tests_properties(standard-rule-mutants PROPERTIES LABELS slow TIMEOUT 3600)
