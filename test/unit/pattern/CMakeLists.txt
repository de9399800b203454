graft_test(pattern SOURCES pattern_test.cpp DEPENDS graft_runtime)

# test/package builds these against the installed package. Listing them here gives the lint their flags.
foreach(example cpp_patterns vendor_compiler)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} ${example} EXCLUDE_FROM_ALL)
endforeach()
add_library(system-host OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/test/package/system_host/host.cpp)
target_link_libraries(system-host PRIVATE graft_llvm graft_libonnx)
graft_add_rules(system-host FILES ${PROJECT_SOURCE_DIR}/test/package/system_host/host.rules)
