// How far ONNX Runtime's results can be taken at their word, operator by operator.
#pragma once

#include "graft/verify.h"
#include "runtime/verify/arithmetic.h"

namespace graft::check {

using verification::Arithmetic;
using verification::arithmeticOf;
using verification::epsilonOf;

struct Operands {
  const Node& node;
  /// By position; without a tensor where it is omitted or a sequence. ConcatFromSequence has its items.
  std::span<const Tensor> inputs, outputs;
};

/// Whether ONNX leaves the result open, or ONNX Runtime is known to stray from it.
bool isUnspecified(const Operands& operands);
/// Whether finite operands gave an infinity because the result is too large.
bool overflows(const Operands& operands);
/// Whether the Exp of a finite number is too small to keep its digits.
bool underflows(const Operands& operands);
/// Whether ONNX Runtime does right by the operator where an operand is empty.
bool handlesEmptyTensors(Op op);
/// Whether it may even crash or hang.
bool diesOnEmptyTensors(Op op);

bool anyElement(const Tensor& tensor, FunctionRef<bool(double)> holds);
bool hasNonFinite(const Tensor& tensor);

} // namespace graft::check
