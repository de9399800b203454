include(CMakePackageConfigHelpers)

# Not lib64: the program, the libraries and the plugin folder find each other by these names.
set_target_properties(graft PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(graft_libonnx_module PROPERTIES INSTALL_RPATH "$ORIGIN")
# Otherwise CMake makes room for these with empty entries, which have the loader look in the current folder.
set_target_properties(graft graft_libonnx_module PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS graft_shared graft_standard graft_c graftc graft EXPORT Graft
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
# conda's compiler adds the environment to each search path. The program needs that, for the libstdc++ that libonnx
# needs, but these two do not.
foreach(file lib/$<TARGET_FILE_NAME:graft_shared> bin/graftc)
  install(CODE "file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${file}\")")
endforeach()
# For hosts that link -lgraft-std without CMake.
file(CREATE_LINK libgraft.so ${PROJECT_BINARY_DIR}/libgraft-std.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/libgraft-std.so DESTINATION lib)
install(TARGETS graft_libonnx_module LIBRARY DESTINATION lib)
install(DIRECTORY DESTINATION lib/graft/plugins)
install(DIRECTORY include/graft DESTINATION include)
install(FILES ${GRAFT_GENERATED_DIR}/graft/pattern_ops.h DESTINATION include/graft)
install(DIRECTORY hosts/mlir DESTINATION share/graft FILES_MATCHING PATTERN *.cpp PATTERN *.h)
install(FILES tools/lit/lit.cfg.py DESTINATION share/graft/lit)
install(PROGRAMS tools/lit/update_checks.py DESTINATION bin RENAME graft-update-checks)
install(FILES LICENSE DESTINATION share/doc/graft)

set(package lib/cmake/Graft)
install(EXPORT Graft NAMESPACE Graft:: FILE GraftTargets.cmake DESTINATION ${package})
# A program written against one release works with every later one.
write_basic_package_version_file(GraftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/GraftConfig.cmake cmake/GraftMlir.cmake cmake/GraftPlugin.cmake cmake/GraftRules.cmake
  cmake/GraftTests.cmake
  ${PROJECT_BINARY_DIR}/GraftConfigVersion.cmake DESTINATION ${package})
