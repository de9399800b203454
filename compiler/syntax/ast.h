// A file as it is written. Names are spans of its text, and nothing is resolved.
#pragma once

#include "compiler/syntax/tokens.h"

#include <optional>

namespace graft::syntax {

/// A pattern, an expression, a type or a clause. Parentheses that only group leave no trace.
struct Node {
  enum class Kind : uint8_t {
    // `word` is the token.
    Integer,
    Float,
    String,
    Bool,
    None,
    /// `domain::word`; `domain` is empty if there is none, and keeps its quotes.
    Name,
    /// `domain::word(children…)`.
    Call,
    /// `graph(a, b) { r, s }`: a Call, and a List.
    Graph,
    /// `word = children[0]`, as an argument.
    Keyword,
    /// `*children[0]`.
    Star,
    /// `**children[0]`.
    DoubleStar,
    List,
    Tuple,
    /// `-children[0]`.
    Minus,
    /// `children[0]?`.
    Optional,
    /// A part that may be left out, and is.
    Omitted,

    // Patterns
    Approximate,
    Alternatives,
    /// `children[0] as word`.
    As,
    /// In an expression too.
    Const,
    Shared,
    /// `children[0]: children[1]`, and a List if there is a shape.
    Typed,

    // Expressions
    Not,
    /// `children[0] word children[1]`.
    Binary,
    /// Operands with Comparators between them.
    Comparison,
    /// `word` is its first token; `negated` for `not in` and `is not`.
    Comparator,
    /// `children[0] if children[1] else children[2]`.
    Conditional,
    Index,
    /// The list, start, stop and step.
    Slice,
    /// The element, then Generators, and perhaps an Accumulator.
    Comprehension,
    /// `for children[0] in children[1]`, then conditions. Also a rule's `for`.
    Generator,
    /// `with children[0] = children[1]`.
    Accumulator,
    /// Lets, then the result.
    Block,

    // Clauses
    /// `match children[0] = children[1]`. The first is Omitted, a Star, a Tuple, or a pattern. A third is
    /// what follows `group by`.
    Match,
    Where,
    Assume,
    /// `let children[0] = children[1]`.
    Let,
    /// Pairs of a target, which may be Omitted, and what replaces it.
    Replace,
    /// Pairs of a pattern and a value, which may be Omitted.
    Example,
    Pair,
    /// `word children[0] where children[1]`, in a target. The guard may be Omitted.
    TargetLine,
  };

  Kind kind = Kind::Omitted;
  Span span;
  std::vector<Node> children;
  Span word;
  Span domain;
  bool negated = false;
  /// The number of nodes on the longest path down.
  unsigned height = 1;

  bool is(Kind other) const { return kind == other; }
  /// A Name without a domain.
  bool isPlainName() const { return is(Kind::Name) && !domain.file; }
  std::string_view name() const { return word.text(); }
  const Node& operator[](size_t index) const { return children[index]; }
};

/// `name`, `name = word`, or `name = first..last`. Parts that are not written have no file.
struct Option {
  Span span;
  Span name;
  Span value;
  Span first, dots, last;
};

/// `*name?: type = initial`. A type with a shape is a Call of the element type on the dims.
struct Parameter {
  Span name;
  bool variadic = false;
  bool optional = false;
  Node type;
  Node initial;
};

struct Item {
  enum class Kind : uint8_t {
    Onnx,
    Ruleset,
    Import,
    Rule,
    Pattern,
    Function,
    Native,
    Param,
    Group,
    Operator,
    Target
  };

  Kind kind;
  Span span;
  /// For Onnx the number, and for Import the string.
  Span name;
  std::string doc;
  /// It has a syntax error, which has been reported. Only `kind`, `name`, `domain` and a rule's sound parts
  /// are set.
  bool broken = false;

  std::vector<Option> options;
  /// A rule's Generators.
  std::vector<Node> rows;
  /// A rule's clauses, a group's members, or a target's lines.
  std::vector<Node> parts;
  std::vector<Parameter> parameters;
  /// Of a pattern, a function or an operator; a param's default.
  Node body;
  /// A pattern's `where`.
  Node guard;
  /// A function's `-> type`, or a param's type.
  Node result;

  // Of an operator
  Span domain;
  std::vector<Parameter> outputs;
  Span version;

  /// The target that a target adds to.
  Span base;
};

struct File {
  /// All of them, comments too, and an End.
  std::vector<Token> tokens;
  std::vector<Item> items;
};

} // namespace graft::syntax
