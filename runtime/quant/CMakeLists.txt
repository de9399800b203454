graft_runtime_part(quant
  SOURCES attach.cpp document.cpp encoding.cpp encodings.cpp fake_quantization.cpp json.cpp layout.cpp
          read_entry.cpp trace.cpp write_entry.cpp
  DEPENDS graft_ir graft_ops graft_pass graft_shape)

find_path(GRAFT_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
target_include_directories(graft_quant SYSTEM PRIVATE ${GRAFT_RAPIDJSON_INCLUDE})
