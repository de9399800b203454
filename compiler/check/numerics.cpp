#include "compiler/check/numerics.h"

#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <map>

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

bool windowOverhangs(const Operands& pool) {
  if (pool.node.stringAttribute("auto_pad").value_or("").starts_with("SAME")) return false;
  const auto entry = [&](std::string_view name, size_t index, int64_t usual) {
    const auto list = pool.node.intsAttribute(name);
    return list && index < list->size() ? (*list)[index] : usual;
  };
  const graft::Tensor::Dims sizes = pool.inputs[0].dims().subspan(2);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t padded = entry("pads", axis, 0) + sizes[axis] + entry("pads", sizes.size() + axis, 0);
    if ((entry("kernel_shape", axis, 1) - 1) * entry("dilations", axis, 1) >= padded) return true;
  }
  return false;
}

bool hasLabelOfTwoSizes(const Operands& einsum) {
  const llvm::StringRef terms =
      llvm::StringRef(einsum.node.stringAttribute("equation").value_or("")).split("->").first;
  std::map<char, int64_t> sizes;
  for (const auto& [term, operand] : llvm::zip(llvm::to_vector(llvm::split(terms, ',')), einsum.inputs)) {
    const auto differs = [&](auto&& labels, auto&& dims) {
      for (const auto& [label, size] : llvm::zip(llvm::make_filter_range(labels, llvm::isAlpha), dims))
        if (sizes.try_emplace(label, size).first->second != size) return true;
      return false;
    };
    const auto [leading, trailing] = term.split("...");
    if (differs(leading, operand.dims()) || differs(llvm::reverse(trailing), llvm::reverse(operand.dims())))
      return true;
  }
  return false;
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

bool diesOnEmptyTensors(Op op) {
  return hasTrait(op, Trait::SlidingWindow) || llvm::is_contained({Einsum, GRU, LSTM, RNN}, op);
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
  // ONNX Runtime accepts these operands though they do not fit.
  case Conv:
  case ConvTranspose:
    return operands.inputs.size() > 2 && operands.inputs[2] &&
           operands.inputs[2].elementCount() != operands.outputs[0].dims()[1];
  case AveragePool:
  case LpPool:
  case MaxPool: return windowOverhangs(operands);
  case Einsum: return hasLabelOfTwoSizes(operands);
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
