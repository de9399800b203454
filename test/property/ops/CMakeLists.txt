graft_test(ops-property SOURCES axis_map_test.cpp layers.cpp meaning_test.cpp ../fold/random_nodes.cpp
  DEPENDS graft_meanings graft_runtime)
