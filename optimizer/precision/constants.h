// Constants on their way to another type.
#pragma once

#include "optimizer/precision/flow.h"

namespace graft::precision {

/// The largest finite number of a float type, or of int32.
double largestOf(ElementType type);
/// The least number that a float type holds with all its digits.
double leastNormalOf(ElementType type);

/// The largest finite magnitude in a tensor of floats, or 0. It reads a file piece by piece.
double largestIn(const Tensor& tensor);
/// Sets each Operand::largest.
void measureConstants(Flow& flow);
/// Whether no finite element is beyond the range of `type`.
bool fits(const Tensor& tensor, ElementType type);
bool fits(const Operand& constant, ElementType type);

/// The tensor with its finite elements brought within `-limit` and `limit`.
Result<Tensor> clamped(const Tensor& tensor, double limit);
/// The int64 tensor with its elements brought within the range of int32.
Result<Tensor> clampedToInt32(const Tensor& tensor);
/// A large result is computed only when it is read or written.
Result<Tensor> converted(const Tensor& tensor, ElementType type);

/// Has `operands`, which read one constant, read `tensor`. The constant stays as it is for its other uses.
void replaceConstant(std::span<Operand* const> operands, const Tensor& tensor);
/// Changes the element type that a value declares, if it declares one.
void redeclare(Value& value, ElementType type);

/// For messages: "constant 'w'", or the node that it is an attribute of.
std::string describeConstant(const Operand& constant);

} // namespace graft::precision
