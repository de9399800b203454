graft_add_mlir_plugin(five RULES five.rules)

# The peer: a plugin for mlir-opt that runs PDLL's bytecode.
add_library(pdll-peer MODULE peer.cpp)
set_target_properties(pdll-peer PROPERTIES PREFIX "" CXX_STANDARD 20)
graft_use_mlir(pdll-peer)
