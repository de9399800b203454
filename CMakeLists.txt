cmake_minimum_required(VERSION 3.25)

file(STRINGS include/graft/version.h definition REGEX "define GRAFT_VERSION")
string(REGEX MATCH "[0-9.]+" version "${definition}")
# LLVM's package needs the C language.
project(Graft VERSION ${version} LANGUAGES C CXX)

option(GRAFT_BUILD_TESTS "Build Graft's tests" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools/graftc)
add_subdirectory(optimizer)
add_subdirectory(tools/graft)
include(cmake/Library.cmake)
include(cmake/Install.cmake)

if(GRAFT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(tools/bench)
endif()
