#include "runtime/ir/numbers.h"

#include <llvm/ADT/APFloat.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace graft {
namespace {

using llvm::APFloat;

static_assert(std::endian::native == std::endian::little, "raw data is little-endian, and is read in place");

const llvm::fltSemantics& semanticsOf(ElementType type) {
  switch (type) {
  case ElementType::Float16: return APFloat::IEEEhalf();
  case ElementType::BFloat16: return APFloat::BFloat();
  case ElementType::Float8E4M3FN: return APFloat::Float8E4M3FN();
  case ElementType::Float8E4M3FNUZ: return APFloat::Float8E4M3FNUZ();
  case ElementType::Float8E5M2: return APFloat::Float8E5M2();
  case ElementType::Float8E5M2FNUZ: return APFloat::Float8E5M2FNUZ();
  case ElementType::Float6E2M3: return APFloat::Float6E2M3FN();
  case ElementType::Float6E3M2: return APFloat::Float6E3M2FN();
  default: return APFloat::Float4E2M1FN();
  }
}

// float8e8m0 is a bare exponent: 2^(bits - 127), and NaN at the top.
constexpr int exponentBias = 127;
constexpr uint64_t exponentNan = 255;

uint64_t encodeExponent(double number) {
  if (!(number >= 0) || std::isinf(number)) return exponentNan;
  if (number == 0) return 0;
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return std::clamp<int>(exponent - (fraction < 0.75 ? 1 : 0) + exponentBias, 0, exponentNan);
}

/// An element of six bits may lie across two bytes.
size_t bytesSpanned(unsigned shift, unsigned width) { return (shift + width + 7) / 8; }

double largestOf(ElementType type) {
  return decodeFloat(type, APFloat::getLargest(semanticsOf(type)).bitcastToAPInt().getZExtValue());
}

template <class Number>
Tensor encodeAll(ElementType type, Tensor::Dims dims, std::span<const Number> numbers) {
  if (!isFloat(type) && !isInteger(type) && type != ElementType::Bool) return {};
  bool fits = true;
  Bytes bytes = Bytes::make((numbers.size() * bitWidth(type) + 7) / 8, [&](std::span<std::byte> target) {
    std::ranges::fill(target, std::byte{});
    for (size_t index = 0; fits && index < numbers.size(); ++index) {
      const std::optional<uint64_t> bits = encodeLiteral(type, numbers[index]);
      fits = bits.has_value();
      storeBits(type, target.data(), index, bits.value_or(0));
    }
  });
  return fits ? Tensor(type, dims, std::move(bytes)) : Tensor();
}

} // namespace

uint64_t loadBits(ElementType type, const std::byte* data, size_t index) {
  const unsigned width = bitWidth(type);
  uint64_t bits = 0;
  if (width < 8) {
    const unsigned shift = index * width % 8;
    std::memcpy(&bits, data + index * width / 8, bytesSpanned(shift, width));
    return bits >> shift & ((1U << width) - 1);
  }
  std::memcpy(&bits, data + index * (width / 8), width / 8);
  return bits;
}

void storeBits(ElementType type, std::byte* data, size_t index, uint64_t bits) {
  const unsigned width = bitWidth(type);
  if (width >= 8) {
    std::memcpy(data + index * (width / 8), &bits, width / 8);
    return;
  }
  const unsigned shift = index * width % 8;
  const uint64_t mask = ((1U << width) - 1) << shift;
  std::byte* target = data + index * width / 8;
  uint64_t word = 0;
  std::memcpy(&word, target, bytesSpanned(shift, width));
  word = (word & ~mask) | (bits << shift & mask);
  std::memcpy(target, &word, bytesSpanned(shift, width));
}

double decodeFloat(ElementType type, uint64_t bits) {
  if (type == ElementType::Double) return std::bit_cast<double>(bits);
  if (type == ElementType::Float) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == ElementType::Float8E8M0)
    return bits == exponentNan ? NAN : std::ldexp(1.0, static_cast<int>(bits) - exponentBias);
  APFloat number(semanticsOf(type), llvm::APInt(bitWidth(type), bits));
  bool losesInfo = false;
  number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &losesInfo);
  return number.convertToDouble();
}

int64_t decodeInteger(ElementType type, uint64_t bits) {
  if (type == ElementType::Bool) return bits != 0 ? 1 : 0;
  return isSignedInteger(type) ? llvm::SignExtend64(bits, bitWidth(type)) : static_cast<int64_t>(bits);
}

uint64_t encodeFloat(ElementType type, double number) {
  if (type == ElementType::Double) return std::bit_cast<uint64_t>(number);
  if (type == ElementType::Float) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (type == ElementType::Float8E8M0) return encodeExponent(number);
  if (isFiniteOnly(type)) {
    const double largest = largestOf(type);
    number = std::isnan(number) ? largest : std::clamp(number, -largest, largest);
  }
  APFloat converted(number);
  bool losesInfo = false;
  converted.convert(semanticsOf(type), APFloat::rmNearestTiesToEven, &losesInfo);
  return converted.bitcastToAPInt().getZExtValue();
}

std::optional<uint64_t> encodeLiteral(ElementType type, int64_t number) {
  if (isFloat(type)) return encodeLiteral(type, static_cast<double>(number));
  if (!isInteger(type) && type != ElementType::Bool) return std::nullopt;
  const unsigned width = type == ElementType::Bool ? 1 : bitWidth(type);
  if (isSignedInteger(type) ? !llvm::isIntN(width, number) : number < 0 || !llvm::isUIntN(width, number))
    return std::nullopt;
  return static_cast<uint64_t>(number) & llvm::maskTrailingOnes<uint64_t>(width);
}

std::optional<uint64_t> encodeLiteral(ElementType type, double number) {
  if (!isFloat(type)) {
    if (!(number >= -0x1p63 && number < 0x1p63) || number != std::trunc(number)) return std::nullopt;
    return encodeLiteral(type, static_cast<int64_t>(number));
  }
  // These types saturate rather than overflow. The limit lies halfway to the next power of two.
  if (isFiniteOnly(type)) {
    const double largest = largestOf(type), beyond = std::ldexp(2.0, std::ilogb(largest));
    if (!(std::abs(number) < (largest + beyond) / 2)) return std::nullopt;
  }
  const uint64_t bits = encodeFloat(type, number);
  const double held = decodeFloat(type, bits);
  const bool keepsClass = std::isnan(held) == std::isnan(number) && std::isinf(held) == std::isinf(number) &&
                          (held == 0) == (number == 0);
  return keepsClass ? std::optional(bits) : std::nullopt;
}

Tensor tensorOfLiterals(ElementType type, Tensor::Dims dims, std::span<const int64_t> numbers) {
  return type == ElementType::Int64 ? Tensor::of(dims, numbers) : encodeAll(type, dims, numbers);
}

Tensor tensorOfLiterals(ElementType type, Tensor::Dims dims, std::span<const double> numbers) {
  return encodeAll(type, dims, numbers);
}

} // namespace graft
