// Checks patterns and inlines the named ones. After an error it goes on with a wildcard.
#pragma once

#include "compiler/sema/pattern_names.h"

namespace graft::sema {

/// What a pattern is matched against.
struct Subject {
  Type type = Type::Kind::Value;
  /// If it may be absent.
  Slot* slot = nullptr;
  /// A value for which the schema allows only integer types.
  bool integral = false;
  /// An element type after `:`.
  bool inAnnotation = false;
};

class PatternChecker {
public:
  using Node = syntax::Node;

  explicit PatternChecker(Body& body) : names(body), body_(body) {}

  Pattern* check(const Node& node, const Subject& subject, Scope& scope);
  /// An element of a list of `type`, or a run of them.
  Pattern* checkElement(const Node& node, const Type& type, Scope& scope);
  /// Fills `slot` for a parameter or an output.
  void checkSlot(Slot& slot, const Node& node, Subject subject, Scope& scope);
  /// Without `arguments`, the parameters match anything.
  Pattern* inlineNamed(Definition& definition, Span use, const std::vector<const Node*>* arguments,
                       const Subject& subject, Scope& scope);

  /// `pattern as name`, for a name in the text or for a variable.
  Pattern* named(Pattern* pattern, Span name, const Subject& subject, Scope& scope);
  Pattern* named(Pattern* pattern, VariableId variable);

  /// Checks the guards of named patterns. They wait until the types of all variables are settled.
  void checkGuards();

  PatternNames names;

private:
  struct PendingGuard {
    Pattern* pattern;
    const Node* condition;
    Scope scope;
  };

  Pattern* make(Pattern::Kind kind, Type type, Span span, std::vector<const Pattern*> children = {});
  Pattern* dispatch(const Node& node, const Subject& subject, Scope& scope);
  /// Reports `text` unless it is empty, and declares the names in `node`, so that their uses are not reported
  /// too.
  Pattern* refuse(const Node& node, const Subject& subject, Scope& scope, const std::string& text);
  void salvage(const Node& node, Scope& scope);

  Pattern* name(const Node& node, const Subject& subject, Scope& scope);
  Pattern* argument(Binding& parameter, const Node& use, const Subject& subject, Scope& scope);
  std::optional<VariableId> bind(Span name, const Subject& subject, Scope& scope);
  Pattern* literal(const Node& node, const Subject& subject, Scope& scope);
  Pattern* absent(const Node& node, const Subject& subject, Scope& scope);
  Pattern* list(const Node& node, const Subject& subject, Scope& scope);
  Pattern* alternatives(const Node& node, const Subject& subject, Scope& scope);
  Pattern* typed(const Node& node, Subject subject, Scope& scope);

  Pattern* call(const Node& node, const Subject& subject, Scope& scope);
  Pattern* graph(const Node& node, const Subject& subject, Scope& scope);
  Pattern* operatorCall(const Operator& op, const Node& node, Scope& scope);
  Pattern* variadicInput(const Node* byName, std::span<const Node* const> byPosition, Scope& scope);
  void checkOthers(NodePattern& pattern, std::span<const Node* const> rests, Scope& scope);
  Scope scopeOfGuard(Scope& inner);

  Body& body_;
  std::vector<PendingGuard> guards_;
  size_t count_ = 0;
  size_t depth_ = 0;
  bool exhausted_ = false;
};

/// What `name` leads to through the parameters of named patterns that are given a name or a literal, and the
/// scope that this is written in.
std::pair<const syntax::Node*, Scope*> followName(const syntax::Node& name, Scope& scope);

/// Whether some branch of the pattern is an operator, under nothing but names, types and guards.
bool matchesNode(const Pattern& pattern);

} // namespace graft::sema
