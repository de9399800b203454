graft_test(pattern SOURCES pattern_test.cpp DEPENDS graft_runtime)

# test/package builds these against the installed package. Listing them here gives the lint their flags.
foreach(example cpp_patterns vendor_compiler)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} ${example} EXCLUDE_FROM_ALL)
endforeach()
