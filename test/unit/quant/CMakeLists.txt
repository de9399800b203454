graft_test(quant SOURCES aimet_test.cpp file_test.cpp follow_test.cpp forms_test.cpp DEPENDS graft_runtime)
