#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::passes {

/// What running a node may do beside computing its outputs from its inputs, mildest first.
enum class Effect : uint8_t {
  None,
  /// Two runs may differ.
  Random,
  /// An operator of another party's domain may do anything.
  Unknown,
};

/// Sums up each function once, so that asking about a call costs no more than asking about any other node.
class Effects {
public:
  explicit Effects(const Model& model);

  /// Of the node, its subgraphs and what they call.
  Effect of(const Node& node) const;

private:
  Effect ofOperator(const Node& node) const;

  llvm::DenseMap<const Function*, Effect> functions_;
};

} // namespace graft::passes
