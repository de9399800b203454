# Graft::runtime, Graft::std, Graft::c and the graft_add_…() functions. Only graft_add_mlir_plugin() needs another package.
include(${CMAKE_CURRENT_LIST_DIR}/GraftTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftRules.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftPlugin.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftMlir.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftTests.cmake)
set(GRAFT_MLIR_SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../../share/graft/mlir)
set(GRAFT_LIT_CONFIG_DIR ${CMAKE_CURRENT_LIST_DIR}/../../../share/graft/lit)
