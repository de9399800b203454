#pragma once

#include "graft/ir.h"

namespace graft {

/// Names a new node after the one that it serves: an Add after `dense` is `dense__Add`, with a number if that
/// is taken, since some runtimes refuse two nodes of one name. An unnamed `origin` gives no name.
void nameAfter(Node& node, const Node& origin);

} // namespace graft
