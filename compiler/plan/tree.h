// The decision tree that a set's rules share. It looks at a node and at a few of the nodes and constants
// below it, and selects the rules that may match there; their own steps decide. So a rule that cannot match
// costs nothing, however many there are.
#pragma once

#include "compiler/sema/program.h"

namespace graft::plan {

struct Tree;

/// A question about one input of a node that the tree has reached.
struct Question {
  enum class Kind : uint8_t {
    /// Which operator produces it? That node is reached in turn.
    Producer,
    /// Is it a constant?
    Constant,
    /// Which numbers may it be, as a constant?
    Literal,
  };

  /// For a Producer that is asked of each input of the root.
  static constexpr unsigned anyInput = ~0U;

  Kind kind;
  /// The root is node 0; the others count up as they are reached.
  unsigned node = 0;
  unsigned input = 0;

  /// The answers, ascending, in the list that suits `kind`; and for each, or for a Constant's yes, what
  /// follows.
  std::vector<Op> operators;
  std::vector<double> literals;
  std::vector<Tree> outcomes;
};

struct Tree {
  /// Selected on arrival: indices into the set's rules.
  std::vector<unsigned> rules;
  /// All are asked.
  std::vector<Question> questions;
};

/// Whether the rule is tried at every value. The tree leaves such a rule out.
bool startsAtValue(const sema::Rule& rule);

/// The first question, which is about the operator of the root itself.
Question buildTree(std::span<const sema::Rule* const> rules);

/// Whether the operands of `node` match in any order.
bool isCommutative(const sema::NodePattern& node);

} // namespace graft::plan
