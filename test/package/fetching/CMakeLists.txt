# The vendor compiler again, with Graft fetched from GRAFT_URL.
cmake_minimum_required(VERSION 3.28)
project(Fetching LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Graft GIT_REPOSITORY ${GRAFT_URL} GIT_TAG ${GRAFT_COMMIT} EXCLUDE_FROM_ALL)
FetchContent_MakeAvailable(Graft)

add_subdirectory(${graft_SOURCE_DIR}/examples/vendor_compiler vendor_compiler)
