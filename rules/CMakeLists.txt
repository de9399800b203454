graft_part(std SOURCES optimizer.cpp pipeline.cpp DEPENDS graft_runtime)
add_library(Graft::std ALIAS graft_std)
