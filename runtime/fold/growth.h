// Which folds to make of those that, taken alone, would make the file larger.
#pragma once

#include "runtime/fold/fold.h"

namespace graft::fold {

/// A node whose results are known, but which is still in its graph.
struct Candidate {
  Node* node;
  Tensors results;
};

/// Whether folding the node now costs no more than the node itself and the constants that only it uses.
bool paysForItself(const Node& node, const Tensors& results);

/// Judges candidates in groups: those that feed each other, or that are together all the users of a constant.
/// A group that does not grow the file is chosen. Of the others, a set is chosen whose growth, added to
/// `spent`, stays within `margin`, and such that nothing would be chosen from the rest. Returns a flag for
/// each candidate; all their nodes must be live.
std::vector<bool> chooseCandidates(std::span<const Candidate> candidates, uint64_t margin, uint64_t& spent);

} // namespace graft::fold
