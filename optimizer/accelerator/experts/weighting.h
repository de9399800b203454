// Where the gates that follow from a TopK meet the results of experts.
#pragma once

#include "optimizer/accelerator/experts/router.h"

namespace graft::llm::experts {

/// The Mul that weights the results of one expert or several.
struct Weighting {
  Node* mul = nullptr;
  size_t gatePosition = 0;
  /// The axis of its result along which the gate is repeated.
  size_t feature = 0;
  /// The nodes that compute nothing but its other operand.
  llvm::DenseSet<const Node*> body;
};

/// If a MatMul or Einsum both weights and sums the results of experts, puts a Mul and a ReduceSum in its
/// place.
void spellOutWeightedSums(Node& topK, PassContext& context);

/// Whether a TopK chooses along its last axis, and some expert's result is weighted by what follows from it.
bool choosesExperts(Node& topK);

/// In the graph's order. It tells the router which values lie on the way to them.
std::vector<Weighting> findWeightings(Router& router);

/// The one node that reads the numbers of a value, or null.
Node* onlyReader(const Value& value);

} // namespace graft::llm::experts
