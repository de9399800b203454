#pragma once

#include "graft/ir.h"
#include "runtime/schema/traits.h"

namespace graft {

/// Whether a flag of a standard operator is neither 0 nor 1. Some kernels take that for true and others for
/// false, so nothing is known of what such a node computes.
inline bool hasDisputedFlag(const Node& node) {
  for (const Attribute& attribute : node.attributes())
    if (const auto* number = attribute.get<int64_t>(); number && *number != 0 && *number != 1)
      if (node.op() != Op::Unknown && isFlag(attribute.name)) return true;
  return false;
}

} // namespace graft
