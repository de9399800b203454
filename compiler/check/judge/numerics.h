// How far ONNX Runtime's results can be taken at their word, operator by operator.
#pragma once

#include "graft/verify.h"

namespace graft::check {

/// In order of falling exactness.
enum class Arithmetic : uint8_t {
  /// It moves, compares or converts elements.
  None,
  /// It picks one of several numbers, and where they are zeros may pick either sign.
  Selecting,
  /// One operation of IEEE 754.
  Rounded,
  /// A function that is approximated, or a sum in some order.
  Approximated,
};

Arithmetic arithmeticOf(Op op);

struct Operands {
  const Node& node;
  /// By position; without a tensor where it is omitted or a sequence. ConcatFromSequence has its items.
  std::span<const Tensor> inputs, outputs;
};

/// Whether ONNX leaves the result open, or ONNX Runtime is known to stray from it.
bool isUnspecified(const Operands& operands);
/// Whether finite operands gave an infinity because the result is too large.
bool overflows(const Operands& operands);
/// Whether ONNX Runtime does right by the operator where an operand is empty.
bool handlesEmptyTensors(Op op);
/// Whether it may even crash or hang.
bool diesOnEmptyTensors(Op op);

bool anyElement(const Tensor& tensor, FunctionRef<bool(double)> holds);
bool hasNonFinite(const Tensor& tensor);

} // namespace graft::check
