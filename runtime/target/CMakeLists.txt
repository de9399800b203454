graft_runtime_part(target
  SOURCES enforcement.cpp function_body.cpp judge.cpp lower.cpp opset.cpp refusal.cpp search.cpp signature.cpp
    target.cpp values.cpp
  DEPENDS graft_match)
