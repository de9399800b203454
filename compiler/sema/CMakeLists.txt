graft_part(sema
  SOURCES arguments.cpp body.cpp builtin_calls.cpp builtins.cpp compilation.cpp constructions.cpp declared_operators.cpp definitions.cpp
          examples.cpp expressions.cpp lets.cpp lints.cpp literals.cpp load.cpp matches.cpp names.cpp node_patterns.cpp opsets.cpp
          any_operator.cpp graphs.cpp options.cpp pattern_names.cpp patterns.cpp program.cpp rows.cpp rules.cpp type.cpp typing.cpp
          insertions.cpp producer_names.cpp
          comprehensions.cpp declared_shapes.cpp params.cpp targets.cpp
  DEPENDS graft_syntax graft_schema)
