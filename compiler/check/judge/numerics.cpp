#include "compiler/check/judge/numerics.h"

#include "compiler/check/judge/quirks.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::check {
namespace {

using enum Op;

bool anyElementOf(std::span<const Tensor> tensors, FunctionRef<bool(double)> holds) {
  return llvm::any_of(tensors, [&](const Tensor& tensor) { return anyElement(tensor, holds); });
}

bool isElementwise(Op op) { return hasTrait(op, Trait::Unary) || hasTrait(op, Trait::Broadcasting); }

bool handlesNonFinite(Op op) {
  if (llvm::is_contained(
          {Erf, Softsign, ArgMax, ArgMin, TopK, Hardmax, ReduceMax, ReduceMin, MaxPool, GlobalMaxPool}, op))
    return false;
  return isElementwise(op) || arithmeticOf(op) == Arithmetic::None ||
         llvm::is_contained({MatMul, ReduceSum, ReduceMean, ReduceProd, CumSum}, op);
}

} // namespace

bool anyElement(const Tensor& tensor, FunctionRef<bool(double)> holds) {
  const auto numbers = tensor ? tensor.toDoubles() : std::nullopt;
  return numbers && llvm::any_of(*numbers, holds);
}

bool hasNonFinite(const Tensor& tensor) {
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
  const auto isEmpty = [](const Tensor& tensor) { return tensor && tensor.elementCount() == 0; };
  // An empty list of axes is no empty operand.
  const auto data =
      hasTrait(op, Trait::Reduction) || op == Resize ? operands.inputs.first(1) : operands.inputs;
  if (!handlesEmptyTensors(op) && llvm::any_of(data, isEmpty)) return true;
  if (!handlesNonFinite(op) && llvm::any_of(operands.inputs, hasNonFinite)) return true;
  return !operands.inputs.empty() && operands.inputs[0] && hitsQuirk(operands);
}

bool overflows(const Operands& operands) {
  const auto isInfinite = [](double number) { return std::isinf(number); };
  if (!anyElementOf(operands.outputs, isInfinite) || anyElementOf(operands.inputs, isInfinite)) return false;
  const bool hasPole = llvm::is_contained({Div, Reciprocal, Log, Pow}, operands.node.op());
  return !hasPole || !anyElementOf(operands.inputs, [](double number) { return number == 0; });
}

bool underflows(const Operands& operands) {
  if (!operands.node.is(Exp)) return false;
  const ElementType type = operands.inputs[0].elementType();
  const double least = type == ElementType::Float16 ? -9 : type == ElementType::Double ? -708 : -87;
  return anyElement(operands.inputs[0],
                    [&](double number) { return std::isfinite(number) && number < least; });
}

} // namespace graft::check
