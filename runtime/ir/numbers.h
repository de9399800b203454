// Single elements of any real type, to and from C++ numbers.
#pragma once

#include "graft/tensor.h"

namespace graft {

/// The float types that have neither an infinity nor a NaN: those narrower than a byte.
inline bool isFiniteOnly(ElementType type) { return isFloat(type) && bitWidth(type) < 8; }

/// The bits of element `index` in raw data of a type of at most 64 bits, zero-extended.
uint64_t loadBits(ElementType type, const std::byte* data, size_t index);
/// Sets those bits, and leaves the other elements of a shared byte alone.
void storeBits(ElementType type, std::byte* data, size_t index, uint64_t bits);

/// What a floating-point element's bits stand for. Always exact.
double decodeFloat(ElementType type, uint64_t bits);
/// What an integer or bool element's bits stand for. A uint64 past int64 wraps.
int64_t decodeInteger(ElementType type, uint64_t bits);

/// The nearest element, ties to even. An overflow gives infinity, or NaN in a type without infinities, or the
/// largest number in a type with neither.
uint64_t encodeFloat(ElementType type, double number);

/// The element that a written number stands for in `type`. Floats are rounded, but not to zero or infinity;
/// for integers and bool the number must fit exactly. Otherwise nothing.
std::optional<uint64_t> encodeLiteral(ElementType type, int64_t number);
std::optional<uint64_t> encodeLiteral(ElementType type, double number);

/// A tensor of encodeLiteral() of each number, or no tensor if the type cannot hold one of them.
Tensor tensorOfLiterals(ElementType type, Tensor::Dims dims, std::span<const int64_t> numbers);
Tensor tensorOfLiterals(ElementType type, Tensor::Dims dims, std::span<const double> numbers);

} // namespace graft
