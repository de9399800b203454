# The vendor compiler again, with Graft fetched from GRAFT_URL; and the test of two threads, since a build of all of
# Graft is also the chance to use ThreadSanitizer.
cmake_minimum_required(VERSION 3.28)
project(Fetching LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Graft GIT_REPOSITORY ${GRAFT_URL} GIT_TAG ${GRAFT_COMMIT} EXCLUDE_FROM_ALL)
FetchContent_MakeAvailable(Graft)

add_subdirectory(${graft_SOURCE_DIR}/examples/vendor_compiler vendor_compiler)

find_package(GTest REQUIRED CONFIG)
add_executable(threads ${graft_SOURCE_DIR}/test/unit/host/run_test.cpp)
target_include_directories(threads PRIVATE ${graft_SOURCE_DIR})
target_link_libraries(threads PRIVATE Graft::std GTest::gtest GTest::gtest_main)
