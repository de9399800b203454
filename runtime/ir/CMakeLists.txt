graft_runtime_part(ir
  SOURCES attribute.cpp draft_body.cpp edit.cpp graph.cpp model.cpp node.cpp node_names.cpp numbers.cpp parameter_reader.cpp
          repeats.cpp sort.cpp tensor.cpp traversal.cpp type.cpp value.cpp verifier.cpp
  DEPENDS graft_schema)
