#include "compiler/check/numerics.h"

#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::check {
namespace {

using enum Op;

bool anyElement(const graft::Tensor& tensor, FunctionRef<bool(double)> holds) {
  const auto numbers = tensor ? tensor.toDoubles() : std::nullopt;
  return numbers && llvm::any_of(*numbers, holds);
}

bool anyElement(std::span<const graft::Tensor> tensors, FunctionRef<bool(double)> holds) {
  return llvm::any_of(tensors, [&](const graft::Tensor& tensor) { return anyElement(tensor, holds); });
}

bool isElementwise(Op op) {
  return hasTrait(op, Trait::UnaryElementwise) || hasTrait(op, Trait::Broadcasting);
}

bool handlesNonFinite(Op op) {
  if (llvm::is_contained(
          {Erf, Softsign, ArgMax, ArgMin, TopK, Hardmax, ReduceMax, ReduceMin, MaxPool, GlobalMaxPool}, op))
    return false;
  return isElementwise(op) || arithmeticOf(op) == Arithmetic::None ||
         llvm::is_contained({MatMul, ReduceSum, ReduceMean, ReduceProd, CumSum}, op);
}

bool castsOutOfRange(const graft::Tensor& from, ElementType to) {
  if (!isFloat(from.elementType()) || !isInteger(to)) return false;
  const double limit = std::ldexp(1, static_cast<int>(bitWidth(to)) - (isSignedInteger(to) ? 1 : 0));
  const double least = isSignedInteger(to) ? -limit : 0;
  return anyElement(from, [&](double number) { return !(std::trunc(number) >= least && number < limit); });
}

} // namespace

Arithmetic arithmeticOf(Op op) {
  if (hasTrait(op, Trait::Reshaping) || hasTrait(op, Trait::ShapeReader)) return Arithmetic::None;
  // clang-format off
  constexpr Op exact[] = {
      And, ArgMax, ArgMin, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Cast, CastLike, Compress, Concat,
      ConcatFromSequence, Constant, ConstantOfShape, DepthToSpace, Dropout, Equal, Expand, EyeLike, Gather,
      GatherElements, GatherND, Greater, GreaterOrEqual, Hardmax, Identity, IsInf, IsNaN, Less, LessOrEqual,
      NonZero, Not, OneHot, Or, Pad, ScatterElements, ScatterND, SequenceAt, SequenceConstruct, SequenceEmpty,
      SequenceErase, SequenceInsert, SequenceLength, Slice, SpaceToDepth, Split, SplitToSequence, Tile, TopK,
      Transpose, Trilu, Xor};
  constexpr Op selecting[] = {Clip, GlobalMaxPool, Max, MaxPool, Min, ReduceMax, ReduceMin, Relu, Sign, ThresholdedRelu, Where};
  constexpr Op rounded[] = {Abs, Add, BitShift, Ceil, Div, Floor, LeakyRelu, Mod, Mul, Neg, PRelu, Round, Sub};
  // clang-format on
  if (llvm::is_contained(exact, op)) return Arithmetic::None;
  if (llvm::is_contained(selecting, op)) return Arithmetic::Selecting;
  return llvm::is_contained(rounded, op) ? Arithmetic::Rounded : Arithmetic::Approximated;
}

bool hasNonFinite(const graft::Tensor& tensor) {
  return tensor && isFloat(tensor.elementType()) &&
         anyElement(tensor, [](double number) { return !std::isfinite(number); });
}

bool handlesEmptyTensors(Op op) {
  return isElementwise(op) ||
         (arithmeticOf(op) == Arithmetic::None && !llvm::is_contained({ArgMax, ArgMin, Pad, TopK}, op));
}

bool isUnspecified(const Operands& operands) {
  const Op op = operands.node.op();
  const auto isEmpty = [](const graft::Tensor& tensor) { return tensor && tensor.elementCount() == 0; };
  // An empty list of axes is no empty operand.
  const auto data =
      hasTrait(op, Trait::Reduction) || op == Resize ? operands.inputs.first(1) : operands.inputs;
  if (!handlesEmptyTensors(op) && llvm::any_of(data, isEmpty)) return true;
  if (!handlesNonFinite(op) && llvm::any_of(operands.inputs, hasNonFinite)) return true;
  if (operands.inputs.empty() || !operands.inputs[0] || operands.outputs.empty() || !operands.outputs[0])
    return false;

  const graft::Tensor& first = operands.inputs[0];
  const ElementType type = first.elementType();
  switch (op) {
  case Cast:
  case CastLike: return castsOutOfRange(first, operands.outputs[0].elementType());
  case Clip: return anyElement(operands.inputs.subspan(1), [](double bound) { return std::isnan(bound); });
  case BitShift: return anyElement(operands.inputs[1], [&](double count) { return count >= bitWidth(type); });
  case Pow:
    return isInteger(type) &&
           (anyElement(operands.inputs[1],
                       [](double power) { return power < 0 || power != std::trunc(power); }) ||
            anyElement(operands.outputs[0], [](double result) { return std::abs(result) >= INT32_MAX; }));
  default: return false;
  }
}

bool overflows(const Operands& operands) {
  const auto isInfinite = [](double number) { return std::isinf(number); };
  if (!anyElement(operands.outputs, isInfinite) || anyElement(operands.inputs, isInfinite)) return false;
  const bool hasPole = llvm::is_contained({Div, Reciprocal, Log, Pow}, operands.node.op());
  return !hasPole || !anyElement(operands.inputs, [](double number) { return number == 0; });
}

} // namespace graft::check
