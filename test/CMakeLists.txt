find_package(GTest REQUIRED CONFIG)
find_program(GRAFT_LIT lit REQUIRED)

# A program that holds the runtime looks for its modules in ../lib.
file(CREATE_LINK ../lib ${PROJECT_BINARY_DIR}/test/lib SYMBOLIC)

# unit/ and property/ hold GoogleTest programs, one a folder. graft_test(NAME SOURCES … DEPENDS …) adds one.
function(graft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_executable(test-${name} ${arg_SOURCES})
  set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
  # Tests take longer to optimize than to run.
  target_compile_options(test-${name} PRIVATE -O0)
  target_link_libraries(test-${name} PRIVATE graft_options ${arg_DEPENDS} GTest::gtest GTest::gtest_main)
  add_test(NAME ${name} COMMAND test-${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS unit/*/CMakeLists.txt property/*/CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(fuzz)

# What hosts get: the installed package, the archive, FetchContent and the wheel. The slow ones build Graft anew.
foreach(speed fast slow)
  set(marks $<IF:$<STREQUAL:${speed},slow>,slow,not\ slow>)
  add_test(NAME package-${speed} COMMAND pytest --quiet -p no:cacheprovider -m ${marks} ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set_tests_properties(package-${speed} PROPERTIES LABELS ${speed} TIMEOUT 7200 ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(GRAFT_BUILD_PYTHON)
  add_test(NAME python COMMAND pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

add_test(NAME runtimes COMMAND pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/runtimes)
set_tests_properties(runtimes PROPERTIES ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR})

add_test(NAME lit COMMAND ${GRAFT_LIT} --succinct --verbose --param build=${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/lit)
