#pragma once

#include "graft/model.h"

namespace graft::ops {

/// How output `position` of a node over constants comes from its first input, if it is a copy, a slice along
/// one axis or a transpose of it. For Model::markDerived().
std::optional<Derivation> derivationOf(const Node& node, size_t position = 0);

/// Axis i is taken from axis `permutation[i]`.
inline Derivation permutedBy(std::vector<int64_t> permutation) {
  return {.kind = Derivation::Kind::Transpose, .permutation = std::move(permutation)};
}

} // namespace graft::ops
