// What a change of type must know of operators, beyond their schemas and traits.
#pragma once

#include "optimizer/precision/flow.h"
#include "runtime/schema/traits.h"

namespace graft::precision {

/// A Cast, Shape or Size, which takes any type.
bool isReader(const Node& node);
bool mayConvertInput(const Node& node, size_t position, ElementType to);
bool mayConvertOutput(const Node& node, size_t position, ElementType to);
/// Whether the output has the type of the input.
bool sharesType(const Node& node, size_t input, size_t output);
/// It quantizes, dequantizes or reinterprets, so another type would give other codes.
bool worksOnBits(const Node& node);
/// The element of a ConstantOfShape. No tensor if it is a function's attribute.
Tensor fillOf(const Node& node);
/// Which input of an attention is added to its scores. Nothing for another operator.
std::optional<size_t> maskPositionOf(const Node& node);

bool hasTrait(const Unit& unit, Trait trait);
bool isAnyOf(const Unit& unit, std::initializer_list<Op> ops);
bool isAttention(const Unit& unit);
/// A product of matrices or a convolution.
bool isProduct(const Unit& unit);
/// Whether it reads a matrix of weights.
bool isLayer(const Unit& unit);
/// Whether its results are of ordinary size however large its operands are.
bool isBounded(const Unit& unit);
/// Whether elements of the operand reach the unit's results unchanged, if at all.
bool handsOn(const Unit& unit, const Operand& operand);
/// Whether it is a constant limit, such as Clip's, for which the largest number of any type will do.
bool isFarBound(const Unit& unit, const Operand& operand);

} // namespace graft::precision
