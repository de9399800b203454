// The last step of a transaction: whether the replacement may take the place of the match, and the change
// itself.
#pragma once

#include "runtime/rewrite/transaction.h"

namespace graft {
class Backend;
class Shapes;
} // namespace graft

namespace graft::rewrite {

class Subgraphs;

struct Rewrite {
  Graph& graph;
  std::span<const MatchedNode> matched;
  std::span<const Replacement> replacements;
  /// Every draft of the attempt, whether it is needed, was folded or neither.
  std::span<Node* const> drafts;
  /// What the drafts of declared operators need imported.
  std::span<const OpSchema* const> declaredOperators;
  Subgraphs& subgraphs;
  /// May be null.
  Backend* backend;
  Author author;
};

/// Kind::None if the rewrite was made. Otherwise the model is untouched.
Refusal commit(const Rewrite& rewrite, Shapes& shapes);

} // namespace graft::rewrite
