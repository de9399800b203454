// Checked patterns. Named patterns are inlined, and each `?` is moved up to the parameter that it is about.
#pragma once

#include "compiler/sema/expression.h"

namespace graft::sema {

struct Pattern;

/// Something that a node may lack: a parameter or an output.
struct Slot {
  const Pattern* pattern = nullptr;
  /// Written with `?`: it also matches if it is absent and has no default.
  bool optional = false;
  /// The names for the thing itself, which are then bound to `none`. Other names in `pattern` stay unbound.
  std::vector<VariableId> noneIfAbsent;
};

struct ParameterPattern : Slot {
  /// For a variadic input, `pattern` is a List of type [value].
  ParameterIndex parameter = 0;
};

struct NodePattern {
  enum class Others : uint8_t { MustBeDefault, Ignored, Bound };

  Operator op;
  /// In the order of their parameters. Operands are as written; the matcher tries the other orders.
  std::vector<ParameterPattern> parameters;
  /// What goes for the parameters that are not mentioned: nothing, `**_`, or `**rest`, which binds `rest`.
  Others others = Others::MustBeDefault;
  VariableId rest = 0;
  /// From `match (y, _, *zs) =`, so only at a clause's root. With several Runs, all are plain names. Here a
  /// Wildcard means unused or absent, as are the outputs past the last. If empty, the first output is matched
  /// and the others are unused.
  std::vector<Slot> outputs;
};

/// A name inside a repeated pattern. `element` is unbound before each repetition and appended to `list` after
/// it. At the end `list` is bound like any other name: if it already was, it must be equal.
struct Capture {
  VariableId element;
  VariableId list;
};

/// Patterns form a tree.
struct Pattern {
  enum class Kind : uint8_t {
    Wildcard,
    /// Binds `variable`, or if it is bound must equal it; so the order of matching does not matter. The
    /// variable's type may be wider than `type`: optional, dim or float for int, and lists of those.
    Bind,
    /// `children[0] as variable`; the name acts as in Bind.
    As,
    /// `literal`, or `~literal` if `approximate`. It has the pattern's type (int for a dim), unless that is
    /// value.
    Literal,
    /// `children`, element by element. It matches a list, or if `type` is value a constant of rank 1, whose
    /// elements have the children's type. Any number of the children may be Runs.
    List,
    /// Only in a List or among outputs: zero or more elements, with a list's type. `children[0]` is a
    /// Wildcard or a Bind for all of them together.
    Run,
    /// `*[children[0]]`, only in a List: zero or more elements that each match, with `captures`.
    Each,
    /// `node`.
    Node,
    /// `graph(…) { … }`: `children` are a List for its inputs and one for its results.
    Graph,
    /// One of `children`, tried in order.
    Alternatives,
    /// `const children[0]`.
    Const,
    /// `shared children[0]`.
    Shared,
    /// `children[0]: children[1]`, which matches the dtype, and `children[2]` if a shape is given: a List of
    /// [dim].
    Typed,
    /// `children[0]`, after which `guard` must be proven. It reads only names that are inside `children[0]`.
    Guarded,
  };

  Kind kind;
  /// Of what it is matched against. Never optional.
  Type type;
  Span span;
  std::vector<const Pattern*> children;

  VariableId variable = 0;
  Literal literal;
  bool approximate = false;
  NodePattern node;
  std::vector<Capture> captures;
  const Expr* guard = nullptr;

  /// `children`, and the patterns of a node's parameters and outputs.
  std::vector<const Pattern*> parts() const;
};

/// Whether it stands for any number of a list's elements.
inline bool isRepeated(const Pattern* pattern) {
  return pattern->kind == Pattern::Kind::Run || pattern->kind == Pattern::Kind::Each;
}

/// Whether the pattern matches the very thing that its first child does, and adds a name or a condition.
inline bool isWrapper(const Pattern& pattern) {
  using enum Pattern::Kind;
  return pattern.kind == As || pattern.kind == Shared || pattern.kind == Typed || pattern.kind == Guarded;
}

} // namespace graft::sema
