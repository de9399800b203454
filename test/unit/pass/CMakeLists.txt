graft_test(pass SOURCES helpers_test.cpp pipeline_test.cpp DEPENDS graft_runtime)

# test/lit/pass runs it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/dropout_remover dropout_remover)
target_link_libraries(dropout-remover PRIVATE graft_options)
