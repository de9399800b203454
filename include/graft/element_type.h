#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graft {

/// A tensor's element type, numbered as in TensorProto. A file may hold a number that is newer than these.
enum class ElementType : int32_t {
  Undefined = 0,
  Float = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  UInt32 = 12,
  UInt64 = 13,
  Complex64 = 14,
  Complex128 = 15,
  BFloat16 = 16,
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  UInt4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  UInt2 = 25,
  Int2 = 26,
  Float6E2M3 = 27,
  Float6E3M2 = 28,
};

/// One more than the highest number above.
inline constexpr int elementTypeCount = 29;

/// Whether `type` is one of the above, Undefined apart.
constexpr bool isKnown(ElementType type) {
  return type > ElementType::Undefined && type < ElementType{elementTypeCount};
}

/// ONNX's name in lower case: "float", "int64", "float8e4m3fn".
std::string_view nameOf(ElementType type);
std::optional<ElementType> elementTypeNamed(std::string_view name);

/// The bits that one element takes in raw data; 0 for strings and for types that are not known.
unsigned bitWidth(ElementType type);

/// Real floating-point types of any width.
bool isFloat(ElementType type);
/// Signed and unsigned integers of any width; not Bool.
bool isInteger(ElementType type);
bool isSignedInteger(ElementType type);

/// Whether every value of `from` survives a Cast to `to`, NaN and infinities included.
bool isLosslessCast(ElementType from, ElementType to);

/// The element type of a C++ type.
template <class T>
inline constexpr ElementType elementTypeOf = ElementType::Undefined;
// clang-format off
template <> inline constexpr ElementType elementTypeOf<bool> = ElementType::Bool;
template <> inline constexpr ElementType elementTypeOf<float> = ElementType::Float;
template <> inline constexpr ElementType elementTypeOf<double> = ElementType::Double;
template <> inline constexpr ElementType elementTypeOf<int8_t> = ElementType::Int8;
template <> inline constexpr ElementType elementTypeOf<int16_t> = ElementType::Int16;
template <> inline constexpr ElementType elementTypeOf<int32_t> = ElementType::Int32;
template <> inline constexpr ElementType elementTypeOf<int64_t> = ElementType::Int64;
template <> inline constexpr ElementType elementTypeOf<uint8_t> = ElementType::UInt8;
template <> inline constexpr ElementType elementTypeOf<uint16_t> = ElementType::UInt16;
template <> inline constexpr ElementType elementTypeOf<uint32_t> = ElementType::UInt32;
template <> inline constexpr ElementType elementTypeOf<uint64_t> = ElementType::UInt64;
// clang-format on

} // namespace graft
