find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

nanobind_add_module(graft_python STABLE_ABI NB_DOMAIN graft NB_SUPPRESS_WARNINGS module.cpp node_pass.cpp)
target_link_libraries(graft_python PRIVATE graft_check graft_driver)
graft_export_interface(graft_python)

# This folder of the build is a package root that PYTHONPATH can name.
set(package ${CMAKE_CURRENT_BINARY_DIR}/graft)
set_target_properties(graft_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS graft/*.py graft/*.pyi graft/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgraft-onnx.so ${package}/libgraft-onnx.so SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_graft_command.py ${CMAKE_CURRENT_BINARY_DIR}/_graft_command.py SYMBOLIC)

# What the wheel holds beside the package's sources.
install(TARGETS graft graft_python graft_libonnx_module
  RUNTIME DESTINATION graft COMPONENT python EXCLUDE_FROM_ALL LIBRARY DESTINATION graft COMPONENT python EXCLUDE_FROM_ALL)
# conda's compiler adds the environment to each search path. auditwheel sets what is needed.
foreach(target graft graft_python graft_libonnx_module)
  install(CODE "file(RPATH_REMOVE FILE \"\${CMAKE_INSTALL_PREFIX}/graft/$<TARGET_FILE_NAME:${target}>\")"
    COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
install(FILES _graft_command.py DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
if(GRAFT_CREDITS)
  install(DIRECTORY ${GRAFT_CREDITS}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python EXCLUDE_FROM_ALL)
endif()
