graft_runtime_part(structural
  SOURCES
    clear_metadata.cpp cse.cpp dead_code.cpp dedup_initializers.cpp default_attributes.cpp effects.cpp fix_names.cpp
    fix_outputs.cpp initializer_inputs.cpp inline.cpp inline_plan.cpp lift.cpp register.cpp remove_copies.cpp
    signature.cpp tensor_numbers.cpp unused_imports.cpp
  DEPENDS graft_io graft_ir graft_pass)
