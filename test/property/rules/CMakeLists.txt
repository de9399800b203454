add_library(graft_random_rules STATIC random_rules.cpp)
target_link_libraries(graft_random_rules PUBLIC graft_options)
add_executable(write-random-rules write_random_rules.cpp)
set_target_properties(write-random-rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write-random-rules PRIVATE graft_random_rules)

set(rules ${CMAKE_CURRENT_BINARY_DIR}/random.rules)
add_custom_command(OUTPUT ${rules} COMMAND write-random-rules ${rules} DEPENDS write-random-rules VERBATIM)

graft_test(rules-property SOURCES matcher_test.cpp naive_matcher.cpp random_graph.cpp worklist_test.cpp
  DEPENDS graft_interpret graft_random_rules)
graft_compile_rules(test-rules-property FILES ${rules} LABEL test)
