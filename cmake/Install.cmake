include(CMakePackageConfigHelpers)

# Not lib64: the program, the libraries and the plugin folder find each other by these names.
set_target_properties(graft PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(graft_runtime graft_standard graft_libonnx_module PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS graft_runtime graft_standard graftc graft EXPORT Graft
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS graft_libonnx_module LIBRARY DESTINATION lib)
install(DIRECTORY DESTINATION lib/graft/plugins)
install(DIRECTORY include/graft ${GRAFT_GENERATED_DIR}/graft DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/graft)

set(package lib/cmake/Graft)
install(EXPORT Graft NAMESPACE Graft:: FILE GraftTargets.cmake DESTINATION ${package})
# A program written against one release works with every later one.
write_basic_package_version_file(GraftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/GraftConfig.cmake cmake/GraftPlugin.cmake cmake/GraftRules.cmake
  ${PROJECT_BINARY_DIR}/GraftConfigVersion.cmake DESTINATION ${package})
