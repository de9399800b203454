// Holds nodes, live or draft, against a target.
#pragma once

#include "runtime/match/attempt.h"
#include "runtime/target/target.h"

namespace graft::target {

/// Why a node is illegal.
struct Violation {
  enum class Kind : uint8_t { None, Excluded, NotAllowed, Forbidden, Obstacle, Requirement };
  Kind kind = Kind::None;
  /// The line that it breaks. For NotAllowed, the first `allow` that names its operator, if there is one.
  Line line;
  /// The operand or result that breaks a requirement.
  Value* value = nullptr;

  explicit operator bool() const { return kind != Kind::None; }
};

class Judge {
public:
  Judge(const Target& target, Model& model, PassContext& context);

  /// Requirements are not asked of the values that `isExempt` holds for.
  Violation violationOf(const Node& node, FunctionRef<bool(const Value&)> isExempt = {});
  /// The first `require` that the value fails, if any.
  Line unmetRequirement(Value& value);
  /// The first `require const` that the constant fails, if any.
  Line unmetConstantRequirement(Value& constant);
  /// The first `avoid` that matches the node, and no node of that operator among those that it `replaces`.
  Line avoidanceOf(const Node& node, std::span<Node* const> replaces = {}) {
    return firstMatch(node, match::TargetLine::Avoid, replaces);
  }
  /// A note that points at the line of a violation, and where it can at the part that fails.
  Diagnostic explain(const Node& node, const Violation& violation);
  /// The same for a `require` that the value fails.
  Diagnostic explain(Line line, Value* root);

  const Target& target() const { return target_; }
  /// Fails once a native function has thrown.
  const Status& status() const { return status_; }

private:
  Line firstMatch(const Node& node, match::TargetLine::Kind kind, std::span<Node* const> replaces = {});
  /// Calls `use` once the attempt is ready for the rule of `line`.
  template <class Use>
  auto attempt(Line line, Graph& graph, Use use);
  bool holds(Line line, Graph& graph, Value* root);

  const Target& target_;
  rewrite::Transaction transaction_;
  match::Attempt attempt_;
  Status status_;
};

} // namespace graft::target
