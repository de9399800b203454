graft_runtime_part(match
  SOURCES
    attempt.cpp build.cpp builtins_lists.cpp builtins_logic.cpp builtins_numbers.cpp builtins_values.cpp
    choices.cpp datum.cpp declared.cpp instance.cpp literals.cpp magnitudes.cpp natives.cpp nodes.cpp
    rule_set.cpp run.cpp steps.cpp subgraphs.cpp any_operator.cpp
    computed.cpp params.cpp
  DEPENDS graft_fold graft_ops graft_rewrite graft_shape graft_pass)
# At -O2, GCC does not vectorize a loop of unknown length.
set_source_files_properties(magnitudes.cpp PROPERTIES COMPILE_OPTIONS -O3)
