# Graft::runtime, Graft::std, graft_add_rules() and graft_add_plugin(). They need no other package.
include(${CMAKE_CURRENT_LIST_DIR}/GraftTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftRules.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftPlugin.cmake)
