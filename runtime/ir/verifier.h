#pragma once

#include "graft/ir.h"

namespace graft {

/// The part of verify() that concerns one node alone: its operands and attributes.
Status verifyNode(const Node& node);
/// verify(), where the nodes of `checked` have passed verifyNode() already.
Status verifyAllBut(const Model& model, const Graph* checked);

} // namespace graft
