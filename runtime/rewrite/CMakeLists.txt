graft_runtime_part(rewrite
  SOURCES argument.cpp commit.cpp driver.cpp inheritance.cpp insertion.cpp legality.cpp lowering.cpp node_view.cpp transaction.cpp
    folding.cpp subgraphs.cpp watch.cpp worklist.cpp
  DEPENDS graft_fold graft_io graft_ir graft_pass graft_shape)
