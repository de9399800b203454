#include "compiler/sema/builtins.h"

#include <algorithm>

namespace graft::sema {
namespace {

using enum Builtin;

// clang-format off
constexpr BuiltinFunction table[] = {
  {"shape", Shape, "vD", "(v: value) -> [dim]", "The dims of a tensor."},
  {"rank", Rank, "vi", "(v: value) -> int", "The number of dims of a tensor."},
  {"dtype", DType, "vt", "(v: value) -> dtype", "The element type of a tensor."},
  {"numel", Numel, "vd", "(v: value) -> dim", "The number of elements of a tensor."},
  {"is_const", IsConst, "vb", "(v: value) -> bool", "Whether the value is known now."},
  {"is_input", IsInput, "vb", "(v: value) -> bool", "Whether the value is an input of its graph, and no constant."},
  {"is_output", IsOutput, "vb", "(v: value) -> bool", "Whether the value is an output of a graph."},
  {"uses", Uses, "vi", "(v: value) -> int", "How many uses the value has."},
  {"producer", Producer, "vs", "(v: value) -> string", "The name of the operator that makes the value; empty for an input or a constant."},
  {"users", Users, "vV", "(v: value) -> [value]", "The first output of each node that reads the value, in graph order. Only for guards."},
  {"inline", Inline, "", "(g: graph, *inputs) -> [value]", "Copies a subgraph into the enclosing graph, and gives its results."},
  {"cannot_fail", CannotFail, "gb", "(g: graph) -> bool", "Whether a subgraph is proven to run on any numbers, and to draw no random ones."},
  {"chars", Chars, "sS", "(s: string) -> [string]", "The characters of a string."},
  {"einsum_labels", EinsumLabels, "sViI", "(equation: string, operands: [value], term: int) -> [int]", "A number for each axis of that term of an Einsum's equation; the result is the last term."},
  {"opset", Opset, "i", "() -> int", "The opset of the enclosing function, or else of the model."},
  {"ints", Ints, "vI", "(v: value) -> [int]", "A constant's elements, flat."},
  {"floats", Floats, "vF", "(v: value) -> [float]", "A constant's elements, flat."},
  {"magnitudes", Magnitudes, "vF", "(v: value) -> [float]", "The least absolute value in a constant that is not 0, and the greatest."},
  {"scalar", Scalar, "vf", "(v: value) -> float", "The one element of a constant of any rank; an int if only integers are allowed."},
  {"dims", Dims, "vD", "(v: value) -> [dim]", "The symbolic contents of a shape tensor."},
  {"axis", Axis, "ivi", "(a: int, v: value) -> int", "The axis `a` of `v`, made non-negative."},
  {"broadcasts_into", BroadcastsInto, "DDb", "(s: [dim], t: [dim]) -> bool", "Whether shape `s` broadcasts to exactly `t`."},
  {"is_static", IsStatic, "", "(d: dim or [dim]) -> bool", "Whether each dim is a known number."},
  {"is_positive", IsPositive, "db", "(d: dim) -> bool", "Whether a size is proven to be at least 1 in every run that succeeds."},
  {"is_float", IsFloat, "tb", "(T: dtype) -> bool", "Whether it is a floating-point type."},
  {"is_integer", IsInteger, "tb", "(T: dtype) -> bool", "Whether it is an integer type; bool is not."},
  {"is_signed", IsSigned, "tb", "(T: dtype) -> bool", "Whether the type holds negative numbers."},
  {"bit_width", BitWidth, "ti", "(T: dtype) -> int", "The bits of one element."},
  {"lossless", Lossless, "ttb", "(from: dtype, to: dtype) -> bool", "Whether every value survives the cast, NaN and infinities too."},
  {"close", Close, "ffb", "(a: float, b: float) -> bool", "Equality as `~` has it."},
  {"is_finite", IsFinite, "fb", "(x: float) -> bool", "Whether it is neither NaN nor infinite."},
  {"proven", Proven, "bb", "(e: bool) -> bool", "`e`, or false where it is unknown."},
  {"len", Len, "", "(xs: [T]) -> int", "The length of a list."},
  {"range", Range, "", "(start: int = 0, stop: int, step: int = 1) -> [int]", "The integers from `start` up to, but without, `stop`."},
  {"zip", Zip, "", "(xs: [A], ys: [B], ...) -> [(A, B, ...)]", "Elements side by side, as many as the shortest list has."},
  {"enumerate", Enumerate, "", "(xs: [T]) -> [(int, T)]", "Each element with its index."},
  {"all", All, "Bb", "(xs: [bool]) -> bool", "Whether every element is true."},
  {"any", Any, "Bb", "(xs: [bool]) -> bool", "Whether some element is true."},
  {"min", Min, "", "(xs: [N]) -> N", "The least of a list, or of several arguments."},
  {"max", Max, "", "(xs: [N]) -> N", "The greatest of a list, or of several arguments."},
  {"sum", Sum, "", "(xs: [N]) -> N", "The sum of a list; true counts as 1."},
  {"prod", Prod, "", "(xs: [N]) -> N", "The product of a list."},
  {"abs", Abs, "", "(x: N) -> N", "The magnitude of a number."},
  {"sqrt", Sqrt, "ff", "(x: float) -> float", "The square root."},
  {"floor", Floor, "fi", "(x: float) -> int", "The greatest integer that is not above `x`."},
  {"ceil", Ceil, "fi", "(x: float) -> int", "The least integer that is not below `x`."},
  {"log2", Log2, "ff", "(x: float) -> float", "The logarithm to base 2."},
  {"pow", Pow, "", "(x: N, y: N) -> N", "`x` to the power of `y`."},
  {"int", Truncate, "", "(x: N or bool) -> int", "The number without its fraction."},
  {"float", Truncate, "", "(x: N) -> float", "The number as a float."},
  {"sorted", Sorted, "", "(xs: [N]) -> [N]", "The numbers in rising order."},
  {"reversed", Reversed, "", "(xs: [T]) -> [T]", "The list backwards."},
  {"index", IndexOf, "", "(xs: [T], x: T) -> int", "Where `x` first is in the list."},
  {"computed", Computed, "", "(d: dim or [dim]) -> value", "An int64 value that holds these dims, computed at run time from the shapes that they came from."},
  {"tensor", Tensor, "", "(numbers, T: dtype) -> value", "A constant of that element type: of rank 0 for a number, of rank 1 for a list."},
};
// clang-format on

} // namespace

std::span<const BuiltinFunction> builtinFunctions() { return table; }

const BuiltinFunction* findBuiltin(std::string_view name) {
  const auto* found = std::ranges::find(table, name, &BuiltinFunction::name);
  return found == std::end(table) ? nullptr : found;
}

} // namespace graft::sema
