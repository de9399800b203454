graft_runtime_part(host SOURCES host.cpp ledger.cpp mirror.cpp plugin.cpp replay.cpp run.cpp
  DEPENDS graft_io graft_match graft_pass graft_shape ${CMAKE_DL_LIBS})
