// Fusions and decompositions in C++. They run on the driver and the transactions that rules run on, with the
// same guarantees: a replacement that is not legal, does not fit or would repeat work is dropped without a
// trace.
#pragma once

#include "graft/pass.h"
#include "graft/shapes.h"
#include "graft/term.h"

#include <functional>

namespace graft::pattern {

class Match {
public:
  struct Binding {
    const detail::TermData* term;
    Value* value;
  };

  /// For Graft.
  Match(size_t pattern, std::span<const Binding> bindings, std::span<const Node* const> nodes)
      : pattern_(pattern), bindings_(bindings), nodes_(nodes) {}

  /// Which of the pass's patterns matched.
  size_t pattern() const { return pattern_; }
  /// The value that a term of that pattern matched; for an operator, its first output. Null for any other
  /// term.
  Value* find(const Term& term) const;
  Value& operator[](const Term& term) const { return *find(term); }
  /// The matched nodes, the root first.
  std::span<const Node* const> nodes() const { return nodes_; }
  /// What is proven about the value that `term` matched.
  const Facts& facts(const Term& term) const;

private:
  size_t pattern_;
  std::span<const Binding> bindings_;
  std::span<const Node* const> nodes_;
};

/// Hooks only look; they must not change the model.
struct Fusion {
  /// Each has an operator at its root. They are tried in order, the operands of a commutative operator in
  /// either.
  std::vector<Term> patterns;
  /// Without it, every match will do.
  std::function<bool(const Match&)> requirements;
  /// What takes the place of the root's result. The terms of the pattern stand for what they matched.
  std::function<Term(const Match&)> replacement;
};

struct Decomposition {
  std::vector<Op> operators;
  std::function<bool(const Node&)> requirements;
  /// A term for each output. An empty one, or none, is for an output that is unused.
  std::function<std::vector<Term>(const Node&)> replacement;
};

/// Both run to a fixed point.
PassPtr fusionPass(PassInfo info, Fusion fusion);
PassPtr decomposePass(PassInfo info, Decomposition decomposition);

} // namespace graft::pattern
