graft_runtime_part(quant
  SOURCES attach.cpp document.cpp encoding.cpp encodings.cpp fake_quantization.cpp json.cpp layout.cpp
          read_entry.cpp trace.cpp write_entry.cpp
  DEPENDS graft_fold graft_pass graft_shape)
