// The form in which kernels see elements. A lane is a whole number of bytes: a type narrower than a byte is
// unpacked to one element a byte, and a string is a pointer to it. So moving data depends on a width alone,
// and computing on three types: float, double and int64_t, which also holds the bits of a uint64.
#pragma once

#include "graft/tensor.h"

namespace graft::fold {

using StringLane = const std::string*;

/// 1, 2, 4, 8 or 16 bytes.
size_t laneWidth(ElementType type);
inline bool isPacked(ElementType type) { return bitWidth(type) % 8 != 0; }

Bytes unpack(ElementType type, const Bytes& raw, size_t count);
Bytes pack(ElementType type, const Bytes& lanes);
Bytes lanesOf(std::span<const std::string> strings);

/// Writes the lane of zero, false or the empty string. False if the type has no zero.
bool writeZero(ElementType type, std::byte* lane);
void fillLanes(std::byte* target, const std::byte* lane, size_t width, size_t count);

/// Converts lanes of a real type. As int64_t, only integers and bool may be loaded.
template <class Number>
void loadNumbers(ElementType type, const std::byte* lanes, size_t count, Number* numbers);

/// Converts as Cast does without saturation. From int64_t, only integers and bool may be stored, and they
/// wrap. False if the specification leaves a result undefined, as for a float that is beyond an integer type.
template <class Number>
bool storeNumbers(ElementType type, const Number* numbers, size_t count, std::byte* lanes);

/// Whether storeNumbers() can be false for floating-point numbers.
bool storingCanFail(ElementType type);

/// Calls `use` with a value of an unsigned type, or a pair of them, that is `width` bytes wide.
template <class Use>
void withLane(size_t width, const Use& use) {
  struct Pair {
    uint64_t low, high;
  };
  switch (width) {
  case 1: return use(uint8_t{});
  case 2: return use(uint16_t{});
  case 4: return use(uint32_t{});
  case 8: return use(uint64_t{});
  default: return use(Pair{});
  }
}

} // namespace graft::fold
