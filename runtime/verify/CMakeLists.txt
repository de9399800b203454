graft_runtime_part(verify
  SOURCES alignment.cpp arithmetic.cpp bisect.cpp compare.cpp difference.cpp input_uses.cpp inputs.cpp latency.cpp
          npz.cpp quantizer_inputs.cpp reference.cpp search.cpp sensitivity.cpp sizes.cpp stored_feeds.cpp
  DEPENDS graft_io graft_ir graft_onnx graft_ort graft_pass graft_shape)
