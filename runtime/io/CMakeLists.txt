graft_runtime_part(io
  SOURCES attribute_reader.cpp data_folder.cpp data_references.cpp declarations.cpp encode.cpp
          file_contents.cpp formats.cpp graph_reader.cpp kept_fields.cpp load.cpp lookahead.cpp
          model_reader.cpp model_writer.cpp node_message.cpp origin.cpp placement.cpp
          printer.cpp replaced_data.cpp save.cpp saved_names.cpp staged_file.cpp tensor_reader.cpp text_reader.cpp
          text_writer.cpp wire.cpp
  DEPENDS graft_ir graft_onnx)
