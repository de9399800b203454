# The libraries that test/lit/tools/plugins.test loads.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/plugins)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin example)
add_library(outdated MODULE outdated.cpp)
