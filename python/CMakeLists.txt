find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

nanobind_add_module(graft_python NB_DOMAIN graft NB_SUPPRESS_WARNINGS module.cpp node_pass.cpp)
target_link_libraries(graft_python PRIVATE graft_check graft_driver)
graft_export_interface(graft_python)

# This folder of the build is a package root that PYTHONPATH can name.
set(package ${CMAKE_CURRENT_BINARY_DIR}/graft)
set_target_properties(graft_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN")
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS graft/*.py graft/*.pyi graft/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgraft-onnx.so ${package}/libgraft-onnx.so SYMBOLIC)

# The wheel's binaries.
install(TARGETS graft_python graft_libonnx_module
  LIBRARY DESTINATION graft COMPONENT python EXCLUDE_FROM_ALL)
