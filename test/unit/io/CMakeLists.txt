graft_test(io SOURCES files_test.cpp protobuf_test.cpp text_test.cpp DEPENDS graft_runtime graft_libonnx)
