// Checked expressions. All are pure, and each is unknown if an operand is, unless its comment says otherwise.
#pragma once

#include "compiler/sema/type.h"
#include "compiler/syntax/source.h"
#include "runtime/schema/parameters.h"

#include <algorithm>

namespace graft::sema {

using syntax::Span;
struct DeclaredOperator;
struct Expr;
struct Function;

/// An index into the `variables` of the enclosing Rule or Function.
using VariableId = unsigned;

/// An operator, with the signature that the file is written against.
struct Operator {
  const OpSchema* schema = nullptr;
  /// Null for ONNX's own.
  const DeclaredOperator* declared = nullptr;
  /// It comes from std/groups.rules, so the rule's author has not chosen it.
  bool isStandardMember = false;
  /// From `for Op in any`: the variable that the match binds to the operator. `schema` then has one variadic
  /// input, and nothing else.
  std::optional<VariableId> any;
};

/// Operators and built-in functions. The operands have exactly the types given here, where N is int, dim or
/// float, the same throughout one line, and T is any type.
enum class Builtin : uint8_t {
  // (N, N) -> N, as in Python. Overflow and division by zero are unknown.
  Add,
  Subtract,
  Multiply,
  FloorDivide,
  Modulo,
  Divide, ///< (float, float) -> float
  Negate, ///< (N) -> N

  // (T, T) -> bool. Values are equal if they are the same or equal constants; lists and tuples go by element.
  Equal,
  NotEqual,
  // (N, N) -> bool
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  In, ///< (T, [T]) -> bool

  // (bool, bool) -> bool. One false operand decides And, and one true one Or, even if the other is unknown.
  And,
  Or,
  Not,      ///< (bool) -> bool
  IsNone,   ///< (T?) -> bool
  Coalesce, ///< (T?, T) -> T or (T?, T?) -> T?. The second is evaluated only if the first is none.

  Concat, ///< ([T], [T]) -> [T]
  Append, ///< (string, string) -> string
  Repeat, ///< ([T], int) -> [T]
  Index,  ///< ([T], int) -> T
  Slice,  ///< ([T], int?, int?, int?) -> [T]: start, stop and step

  Shape,          ///< (value) -> [dim]
  Rank,           ///< (value) -> int
  DType,          ///< (value) -> dtype
  Numel,          ///< (value) -> dim
  IsConst,        ///< (value) -> bool
  CannotFail,     ///< (graph) -> bool
  IsInput,        ///< (value) -> bool
  IsOutput,       ///< (value) -> bool
  Uses,           ///< (value) -> int
  Producer,       ///< (value) -> string
  Users,          ///< (value) -> [value], only in guards
  Inline,         ///< (graph, [operand]) -> [value]
  OperatorName,   ///< (operator) -> string
  Chars,          ///< (string) -> [string]
  EinsumLabels,   ///< (string, [value], int) -> [int]
  Opset,          ///< () -> int
  Ints,           ///< (value) -> [int]
  Floats,         ///< (value) -> [float]
  Magnitudes,     ///< (value) -> [float]
  Scalar,         ///< (value) -> float, or -> int where the schema allows the value only integer types
  Dims,           ///< (value) -> [dim]
  Axis,           ///< (int, value) -> int
  BroadcastsInto, ///< ([dim], [dim]) -> bool
  IsStatic,       ///< (dim) -> bool or ([dim]) -> bool
  IsPositive,     ///< (dim) -> bool
  IsFloat,        ///< (dtype) -> bool
  IsInteger,      ///< (dtype) -> bool
  IsSigned,       ///< (dtype) -> bool: whether it holds negative numbers
  BitWidth,       ///< (dtype) -> int
  Lossless,       ///< (dtype, dtype) -> bool
  Close,          ///< (float, float) -> bool
  IsFinite,       ///< (float) -> bool
  Proven,         ///< (bool) -> bool, false if unknown
  Len,            ///< ([T]) -> int
  Range,          ///< (int, int, int) -> [int]
  Zip,            ///< ([A], [B], …) -> [(A, B, …)], two or more
  Enumerate,      ///< ([T]) -> [(int, T)]
  All,            ///< ([bool]) -> bool
  Any,            ///< ([bool]) -> bool
  Min,            ///< ([N]) -> N
  Max,            ///< ([N]) -> N
  Sum,            ///< ([N]) -> N
  Prod,           ///< ([N]) -> N
  Abs,            ///< (int) -> int or (float) -> float
  Sqrt,           ///< (float) -> float
  Floor,          ///< (float) -> int
  Ceil,           ///< (float) -> int
  Log2,           ///< (float) -> float
  Pow,            ///< (int, int) -> int or (float, float) -> float
  Truncate,       ///< (float) -> int, written `int(x)`
  Sorted,         ///< ([int]) -> [int] or ([float]) -> [float]
  Reversed,       ///< ([T]) -> [T]
  IndexOf,        ///< ([T], T) -> int, written `index`
  Fold,           ///< (T) -> T, written `const e`: each value in it becomes a constant
  Computed,       ///< (dim) -> value or ([dim]) -> value
  Param,          ///< (string, string, string) -> T: a param's name, type and default
  Tensor,         ///< (int, float, bool, string or a flat list of them, dtype) -> value
};

/// `for variable in list if conditions…`. Where the author unpacks the element, the names become Fields of
/// it.
struct Generator {
  VariableId variable;
  const Expr* list;
  std::vector<const Expr*> conditions;
};

/// A call of an operator.
struct Construction {
  struct Argument {
    ParameterIndex parameter;
    /// For an input or a tensor attribute: a value, an operand, or an int, float, bool or string or a flat
    /// list of them. For a variadic input: [value] or [operand]. For another attribute: its own type, or a
    /// value that must be constant. All but the variadic may be optional. Never a dim.
    const Expr* value;
  };

  Operator op;
  /// In the order of their parameters.
  std::vector<Argument> arguments;
  /// Variables of type Rest, from `**rest`.
  std::vector<VariableId> rests;
  /// For an expression of type [value], an int: how many outputs there are. Null if `split` or `num_outputs`
  /// says. Always null for type value, where there is one.
  const Expr* outputCount = nullptr;
};

struct Subgraph {
  /// Of role Loop.
  std::vector<VariableId> inputs;
  /// Which of them is `*xs`, or -1.
  int run = -1;
  /// The variables from outside that it reads. They are evaluated with the Graph expression, so the nodes of
  /// a `let` lie outside.
  std::vector<VariableId> captures;
};

/// Expressions may share operands.
struct Expr {
  enum class Kind : uint8_t {
    /// `literal`. `none` has whichever optional type its place needs.
    Literal,
    /// Always unknown. Unpacking a list of the wrong length leads here.
    Unknown,
    /// `variable`.
    Variable,
    /// `operands`, each of the element type or a Spread. `[]` has whichever list type its place needs.
    List,
    /// `*operands[0]`, only in a List, whose type it has.
    Spread,
    /// `operands`.
    Tuple,
    /// Field number `field` of the tuple `operands[0]`.
    Field,
    /// `[operands[0] generators…]`.
    Comprehension,
    /// `[operands[0] generators… with variable = operands[1]]`. Each element is the next `variable`.
    Accumulation,
    /// `operands[1] if operands[0] else operands[2]`. Only the chosen one is evaluated.
    Conditional,
    /// `operands[0]` as `type`: int to dim or float; bool to int; dim to int or float (unknown unless
    /// static); T to
    /// T?; T? to T (unknown if none); a value or numbers to operand; and these inside lists, tuples and
    /// optionals.
    Convert,
    /// `builtin(operands…)`.
    Builtin,
    /// `function(operands…)`, with the parameters' exact types.
    Call,
    /// Builds a node from `construction`, and gives its output (value) or outputs ([value]).
    Build,
    /// `graph(…) { operands[0] }`, with `subgraph`. The operand is a list of operands, and is evaluated when
    /// the graph is given its inputs.
    Graph,
  };

  Kind kind;
  Type type;
  Span span;
  std::vector<const Expr*> operands;

  Literal literal;
  VariableId variable = 0;
  unsigned field = 0;
  Builtin builtin = Builtin::Add;
  const Function* function = nullptr;
  std::vector<Generator> generators;
  Construction construction;
  Subgraph subgraph;

  /// The operands, and the expressions in `generators` and `construction`.
  std::vector<const Expr*> children() const;
};

inline bool isCallOf(const Expr& expr, std::initializer_list<Builtin> builtins) {
  return expr.kind == Expr::Kind::Builtin && std::ranges::find(builtins, expr.builtin) != builtins.end();
}

} // namespace graft::sema
