#pragma once

#include "graft/ir.h"

namespace graft {

/// The part of verify() that concerns one node alone: its operands and attributes.
Status verifyNode(const Node& node);

} // namespace graft
