#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::llm {

/// Goes once through the graph's Transposes and Reshapes. From each it grows a region of nodes that could
/// work in the layout before it, and moves the region there if fewer such nodes are then left at its border.
/// Returns the number of regions moved.
size_t moveRegions(Graph& graph, PassContext& context);

} // namespace graft::llm
