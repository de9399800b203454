// A checked .rules file: names resolved, types known, conversions explicit and `for` rows expanded.
#pragma once

#include "compiler/sema/pattern.h"

#include <memory>

namespace graft::sema {

struct Variable {
  enum class Role : uint8_t {
    /// Bound by a pattern. One that a match leaves unbound has an optional type, and reads as `none`; an
    /// unbound Rest holds nothing.
    Matched,
    /// Stands for `definition`, which is evaluated when first needed, and once. It reads no Loop variable but
    /// its own.
    Let,
    Loop,
    Parameter,
  };

  /// The author's, or a made-up one. An ASCII identifier, but not unique.
  std::string name;
  Type type;
  Role role = Role::Matched;
  Span span;
  const Expr* definition = nullptr;
};

/// `fn`, `native fn`, or a declared operator's body. No function reaches itself.
struct Function {
  std::string name;
  std::string doc;
  Span span;
  /// The parameters come first.
  std::vector<Variable> variables;
  unsigned parameterCount = 0;
  Type result;
  /// Null if it is native.
  const Expr* body = nullptr;
  /// The most calls that one call of it leads to, where each list has one item.
  uint64_t callCount = 0;

  bool isNative() const { return body == nullptr; }
  /// Whether it is native and returns values, so that it is given the builder.
  bool takesBuilder() const;
};

/// `param name: type = initial`.
struct Param {
  std::string name;
  std::string doc;
  Type type;
  /// The type and the default, as the language writes them.
  std::string typeName, initial;
};

struct DeclaredOperator {
  /// `sinceVersion` is the version of the domain to import. An input or output without a declared type has a
  /// type variable of its own. `bool` and `dtype` attributes are of kind Int.
  OpSchema schema;
  std::string doc;
  Span span;
  /// May be null. Its parameters are the operator's, in the order of ParameterIndex; it gives a value, or a
  /// [value] if there are several outputs.
  const Function* body = nullptr;
  /// May be null. What its declared types say, in the form of match::DeclaredOperator::shapes.
  const Function* shapes = nullptr;
  /// As they are declared, less any `?`.
  std::vector<Type> attributeTypes;
};

/// What a pattern sees in a parameter: value, [value] if it is variadic, dtype, or the attribute's own type.
Type parameterType(const Operator& op, ParameterIndex parameter);

/// One `match` clause. Its pattern's root is a Node, perhaps under As, Alternatives, Shared, Typed and
/// Guarded, unless it `startsAtValue`.
struct MatchClause {
  const Pattern* pattern = nullptr;
  Span span;
  /// `match x: float`: some alternative has no operator at its root. In a rule of several clauses, none has.
  bool startsAtValue = false;

  /// `match *ys =`: the pattern is repeated, with `captures`, over those users of `anchor` that match; at
  /// least one. `ys` is among the captures. The anchor is a direct operand of the root, and like the other
  /// names that are not captured it is the same for all.
  bool siblings = false;
  VariableId anchor = 0;
  std::vector<Capture> captures;
  /// `group by`, or null. It reads the elements of `captures`.
  const Expr* groupKey = nullptr;
};

struct Replacement {
  /// Matched results: a value, or a list of them. Either may be optional, and a `none` is skipped.
  const Expr* target = nullptr;
  /// A value or an operand, or a list of them if `target` is a list. It is not evaluated if `target` is
  /// `none`. The elements of a list are optional if the target's are.
  const Expr* with = nullptr;
  Span span;
  /// `replace y with f(y)`: `with` may be computed from `target`, and is then inserted after it.
  bool readsTarget = false;
};

/// One entry of an `example` clause: `x: float[2, 3]`, `p = [1, 0]`, or both at once.
struct Hint {
  /// For a list of values, each hint is for one more element.
  VariableId variable = 0;
  Span span;
  /// Undefined if it is not given.
  ElementType elementType = ElementType::Undefined;
  /// Sizes, and names of symbolic dims.
  std::optional<std::vector<std::variant<int64_t, std::string>>> shape;
  /// What follows `=`, flat: one literal, or any number if `isList`.
  std::optional<std::vector<Literal>> contents;
  bool isList = false;
};

/// Opsets of the default domain.
struct OpsetSet {
  /// Bit n stands for opset n.
  uint64_t bits = 0;

  /// Both ends are included.
  static OpsetSet between(int64_t first, int64_t last);
  bool contains(int64_t opset) const { return opset >= 0 && opset < 64 && (bits >> opset & 1) != 0; }
  bool empty() const { return bits == 0; }
  /// "7..12, 18..27".
  std::string str() const;
};

enum class Precision : uint8_t { Exact, Rounding, Fast, Equal };
enum class Stage : uint8_t { BeforeShapes, AfterShapes, AfterFusion, Final };

/// A rule, or one row of a rule with `for`. The rows of one rule are adjacent, and share its name.
struct Rule {
  std::string name;
  /// "Op = Add, unit = 0", or "".
  std::string row;
  /// The row holds a member of a standard group, which the rule's author has not chosen.
  bool isOptional = false;
  /// The `##` lines, without the marks.
  std::string doc;
  /// From `rule` to the closing brace; span.text() is its source.
  Span span;

  int64_t priority = 0;
  Precision precision = Precision::Rounding;
  /// By how much its results may differ, beyond what `precision` allows.
  double tolerance = 0;
  /// Where it is active. Never empty.
  OpsetSet opsets;
  /// It has the `opset` option, and so answers itself for operators whose meaning has changed.
  bool namesOpsets = false;

  std::vector<Variable> variables;
  /// In source order. They are connected through Matched variables of type value or [value].
  std::vector<MatchClause> matches;
  /// The `where` clauses, split at their outermost `and`s. All must be proven.
  std::vector<const Expr*> guards;
  /// The `assume` clauses, which only `graft check` evaluates.
  std::vector<const Expr*> assumptions;
  std::vector<Replacement> replacements;
  std::vector<std::vector<Hint>> examples;

  /// The operators that a match covers, in its largest alternative. Among equal priorities the larger rule
  /// wins.
  unsigned size = 0;
};

struct RuleSet {
  /// May hold `-`.
  std::string name;
  std::string doc;
  /// Empty if the file's stem names the set.
  Span span;
  Stage stage = Stage::AfterShapes;
  bool once = false;
  bool avoidsSteps = false;
  std::vector<Rule> rules;
  /// Its rules are tried only where a target finds a node illegal.
  bool isLowering = false;
};

/// A `target` item. Each line is a rule that replaces nothing; a line with both bare names and patterns is
/// two.
struct Target {
  struct Line {
    enum class Kind : uint8_t { Allow, Forbid, Avoid, Require };
    Kind kind;
    /// Those that the rule is tried at. The rule of a `require` is tried at values.
    std::vector<const OpSchema*> operators;
    /// It names operators in any form and has no guard, so the rule need not be tried.
    bool isUnconditional = false;
  };

  /// The name, the comment, and a rule for each of `lines`.
  RuleSet set;
  std::vector<Line> lines;
  /// Empty if it adds to no other.
  std::string base;
  /// Empty if it names none.
  OpsetSet opsets;
  /// 0 if it names none.
  int64_t preferredOpset = 0;
};

struct Program {
  const SourceFile* file = nullptr;
  /// The file itself, then all that it imports, directly or not. The standard library's paths start with
  /// "std/".
  std::vector<const SourceFile*> sources;
  int opset = 0;
  /// The file's own.
  std::vector<RuleSet> sets;
  std::vector<Target> targets;
  /// The file's own and the imported ones that it needs, each after those that it calls. Operators' bodies
  /// are among the functions. Names from different files may be the same.
  std::vector<const Function*> functions;
  std::vector<const DeclaredOperator*> operators;
  std::vector<const Param*> params;

  /// Owns all that the pointers above reach.
  std::shared_ptr<const void> storage;
};

} // namespace graft::sema
