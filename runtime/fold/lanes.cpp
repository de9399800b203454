#include "runtime/fold/lanes.h"

#include "runtime/ir/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace graft::fold {
namespace {

template <class From, class To, class Convert>
void convertEach(const void* source, size_t count, void* target, Convert convert) {
  const auto* from = static_cast<const From*>(source);
  auto* to = static_cast<To*>(target);
#pragma omp simd
  for (size_t i = 0; i < count; ++i)
    to[i] = static_cast<To>(convert(from[i])); // NOLINT(bugprone-signed-char-misuse): int8 is a number.
}

template <class From, class To>
void convertEach(const void* source, size_t count, void* target) {
  convertEach<From, To>(source, count, target, [](From number) { return number; });
}

// Weights come in these two types by the gigabyte, so their conversions have no branches and vectorize.
// They take 0.3 to 0.8 ns an element on x86-64, where casts to and from _Float16 or to __bf16 call libgcc and
// take 5 to 8.

constexpr uint32_t floatInfinity = 0x7f800000;

constexpr uint32_t select(bool condition, uint32_t yes, uint32_t no) {
  const uint32_t mask = -static_cast<uint32_t>(condition);
  return (yes & mask) | (no & ~mask);
}

constexpr auto fromHalf = [](uint16_t bits) {
  const uint32_t magnitude = (bits & 0x7fffU) << 13;
  const uint32_t normal = magnitude + (112U << 23);
  const auto subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(normal + (1U << 23)) - 0x1p-14F);
  const uint32_t finite = select(magnitude < (1U << 23), subnormal, normal);
  return std::bit_cast<float>(select(magnitude >= (31U << 23), magnitude | floatInfinity, finite) |
                              (bits & 0x8000U) << 16);
};

constexpr auto toHalf = [](float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  const uint32_t magnitude = bits & 0x7fffffff;
  const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // Adding a half leaves the mantissa in units of the smallest subnormal, rounded.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
  const uint32_t finite = select(magnitude < (113U << 23), subnormal, normal);
  const uint32_t beyond = select(magnitude > floatInfinity, 0x7e00, 0x7c00);
  return select(magnitude >= (143U << 23), beyond, finite) | (bits >> 16 & 0x8000);
};

constexpr auto fromBrainFloat = [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); };

constexpr auto toBrainFloat = [](float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  return select((bits & 0x7fffffff) > floatInfinity, bits | 0x400000, bits + 0x7fff + (bits >> 16 & 1)) >> 16;
};

/// Conversions of a float type of at most a byte, by look-up.
struct SmallFloatTable {
  explicit SmallFloatTable(ElementType type) {
    for (unsigned bits = 0; bits < 1U << bitWidth(type); ++bits)
      decoded[bits] = static_cast<float>(decodeFloat(type, bits));
    for (unsigned key = 0; key < encoded.size(); ++key)
      encoded[key] = static_cast<std::byte>(encodeFloat(type, fromBrainFloat(key)));
  }

  /// The lower half of a float can only break a tie, so one bit stands for it.
  std::byte encode(float number) const {
    const auto bits = std::bit_cast<uint32_t>(number);
    return encoded[bits >> 16 | ((bits & 0xffff) != 0 ? 1 : 0)];
  }

  std::array<float, 1 << 8> decoded{};
  std::array<std::byte, 1 << 16> encoded{};
};

template <ElementType type>
const SmallFloatTable* builtTable() {
  static const SmallFloatTable table(type);
  return &table;
}

/// Null for a few elements, since a table takes milliseconds to build.
const SmallFloatTable* tableFor(ElementType type, size_t count) {
  if (count < 256) return nullptr;
  switch (type) {
  case ElementType::Float8E4M3FN: return builtTable<ElementType::Float8E4M3FN>();
  case ElementType::Float8E4M3FNUZ: return builtTable<ElementType::Float8E4M3FNUZ>();
  case ElementType::Float8E5M2: return builtTable<ElementType::Float8E5M2>();
  case ElementType::Float8E5M2FNUZ: return builtTable<ElementType::Float8E5M2FNUZ>();
  case ElementType::Float4E2M1: return builtTable<ElementType::Float4E2M1>();
  case ElementType::Float6E2M3: return builtTable<ElementType::Float6E2M3>();
  case ElementType::Float6E3M2: return builtTable<ElementType::Float6E3M2>();
  default: return nullptr;
  }
}

template <class Number>
void loadFloats(ElementType type, const std::byte* lanes, size_t count, Number* numbers) {
  switch (type) {
  case ElementType::Float: return convertEach<float, Number>(lanes, count, numbers);
  case ElementType::Double: return convertEach<double, Number>(lanes, count, numbers);
  case ElementType::Float16: return convertEach<uint16_t, Number>(lanes, count, numbers, fromHalf);
  case ElementType::BFloat16: return convertEach<uint16_t, Number>(lanes, count, numbers, fromBrainFloat);
  default:
    const SmallFloatTable* table = tableFor(type, count);
    for (size_t i = 0; i < count; ++i) {
      const auto bits = static_cast<uint8_t>(lanes[i]);
      numbers[i] = table ? table->decoded[bits] : static_cast<Number>(decodeFloat(type, bits));
    }
  }
}

/// Like ONNX Runtime, it reaches the narrow types by way of float.
template <class Number>
bool storeFloats(ElementType type, const Number* numbers, size_t count, std::byte* lanes) {
  switch (type) {
  case ElementType::Float: convertEach<Number, float>(numbers, count, lanes); return true;
  case ElementType::Double: convertEach<Number, double>(numbers, count, lanes); return true;
  case ElementType::Float16: convertEach<Number, uint16_t>(numbers, count, lanes, toHalf); return true;
  case ElementType::BFloat16: convertEach<Number, uint16_t>(numbers, count, lanes, toBrainFloat); return true;
  default:
    const SmallFloatTable* table = tableFor(type, count);
    for (size_t i = 0; i < count; ++i) {
      const auto number = static_cast<float>(numbers[i]);
      if (std::isnan(number) && isFiniteOnly(type)) return false;
      lanes[i] = table ? table->encode(number) : static_cast<std::byte>(encodeFloat(type, number));
    }
    return true;
  }
}

void storeIntegers(ElementType type, const int64_t* numbers, size_t count, std::byte* lanes) {
  const unsigned bits = bitWidth(type);
  switch (bits) {
  case 64: return convertEach<int64_t, uint64_t>(numbers, count, lanes);
  case 32: return convertEach<int64_t, uint32_t>(numbers, count, lanes);
  case 16: return convertEach<int64_t, uint16_t>(numbers, count, lanes);
  default:
    convertEach<int64_t, uint8_t>(numbers, count, lanes,
                                  [=](int64_t number) { return number & ((1 << bits) - 1); });
  }
}

template <class Number>
bool storeTruncated(ElementType type, const Number* numbers, size_t count, std::byte* lanes) {
  const bool isSigned = isSignedInteger(type);
  const Number end = std::ldexp(Number{1}, static_cast<int>(bitWidth(type)) - (isSigned ? 1 : 0));
  const Number lowest = isSigned ? -end : 0;
  // ONNX Runtime rounds to the types narrower than a byte, where ONNX truncates.
  const bool mustBeWhole = isPacked(type);
  const size_t width = laneWidth(type);
  constexpr size_t batch = 256;
  int64_t integers[batch];
  for (size_t done = 0; done < count; done += batch) {
    const size_t size = std::min(batch, count - done);
    for (size_t i = 0; i < size; ++i) {
      const Number number = numbers[done + i];
      if (!(number < end && (number >= lowest || number > lowest - 1))) return false;
      integers[i] =
          number < 0 ? static_cast<int64_t>(number) : static_cast<int64_t>(static_cast<uint64_t>(number));
      if (mustBeWhole && static_cast<Number>(integers[i]) != number) return false;
    }
    storeIntegers(type, integers, size, lanes + done * width);
  }
  return true;
}

} // namespace

size_t laneWidth(ElementType type) {
  return type == ElementType::String ? sizeof(StringLane) : (bitWidth(type) + 7) / 8;
}

Bytes unpack(ElementType type, const Bytes& raw, size_t count) {
  const unsigned bits = bitWidth(type);
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  return Bytes::make(count, [&](std::span<std::byte> lanes) {
    for (size_t i = 0; i < count; ++i)
      lanes[i] = 8 % bits == 0 ? raw[i * bits / 8] >> (i * bits % 8) & mask
                               : static_cast<std::byte>(loadBits(type, raw.data(), i));
  });
}

Bytes pack(ElementType type, const Bytes& lanes) {
  const unsigned bits = bitWidth(type);
  return Bytes::make((lanes.size() * bits + 7) / 8, [&](std::span<std::byte> raw) {
    std::fill(raw.begin(), raw.end(), std::byte{});
    for (size_t i = 0; i < lanes.size(); ++i) {
      const size_t shift = i * bits % 8;
      raw[i * bits / 8] |= lanes[i] << shift;
      if (shift + bits > 8) raw[i * bits / 8 + 1] |= lanes[i] >> (8 - shift);
    }
  });
}

Bytes lanesOf(std::span<const std::string> strings) {
  return Bytes::make(strings.size() * sizeof(StringLane), [&](std::span<std::byte> bytes) {
    auto* lane = reinterpret_cast<StringLane*>(bytes.data());
    for (const std::string& string : strings)
      *lane++ = &string;
  });
}

bool writeZero(ElementType type, std::byte* lane) {
  static const std::string empty;
  if (type == ElementType::String)
    *reinterpret_cast<StringLane*>(lane) = &empty;
  else
    std::memset(lane, 0, laneWidth(type));
  return type != ElementType::Float8E8M0;
}

void fillLanes(std::byte* target, const std::byte* lane, size_t width, size_t count) {
  withLane(width, [&]<class Lane>(Lane element) {
    std::memcpy(&element, lane, sizeof element);
#pragma omp simd
    for (size_t i = 0; i < count; ++i)
      std::memcpy(target + i * sizeof element, &element, sizeof element);
  });
}

template <class Number>
void loadNumbers(ElementType type, const std::byte* lanes, size_t count, Number* numbers) {
  switch (type) {
  case ElementType::Bool:
    return convertEach<uint8_t, Number>(lanes, count, numbers, [](uint8_t lane) { return lane != 0; });
  case ElementType::UInt2:
  case ElementType::UInt4:
  case ElementType::UInt8: return convertEach<uint8_t, Number>(lanes, count, numbers);
  case ElementType::UInt16: return convertEach<uint16_t, Number>(lanes, count, numbers);
  case ElementType::UInt32: return convertEach<uint32_t, Number>(lanes, count, numbers);
  case ElementType::UInt64: return convertEach<uint64_t, Number>(lanes, count, numbers);
  case ElementType::Int2:
  case ElementType::Int4:
    return convertEach<uint8_t, Number>(
        lanes, count, numbers,
        [sign = 1 << (bitWidth(type) - 1)](uint8_t lane) { return (lane ^ sign) - sign; });
  case ElementType::Int8: return convertEach<int8_t, Number>(lanes, count, numbers);
  case ElementType::Int16: return convertEach<int16_t, Number>(lanes, count, numbers);
  case ElementType::Int32: return convertEach<int32_t, Number>(lanes, count, numbers);
  case ElementType::Int64: return convertEach<int64_t, Number>(lanes, count, numbers);
  default:
    assert(isFloat(type) && std::is_floating_point_v<Number>);
    if constexpr (std::is_floating_point_v<Number>) loadFloats(type, lanes, count, numbers);
  }
}

template <class Number>
bool storeNumbers(ElementType type, const Number* numbers, size_t count, std::byte* lanes) {
  if (type == ElementType::Bool) {
    convertEach<Number, uint8_t>(numbers, count, lanes, [](Number number) { return number != 0; });
    return true;
  }
  if constexpr (std::is_floating_point_v<Number>) {
    return isFloat(type) ? storeFloats(type, numbers, count, lanes)
                         : storeTruncated(type, numbers, count, lanes);
  } else {
    storeIntegers(type, numbers, count, lanes);
    return true;
  }
}

bool storingCanFail(ElementType type) { return isInteger(type) || isFiniteOnly(type); }

template void loadNumbers(ElementType, const std::byte*, size_t, float*);
template void loadNumbers(ElementType, const std::byte*, size_t, double*);
template void loadNumbers(ElementType, const std::byte*, size_t, int64_t*);
template bool storeNumbers(ElementType, const float*, size_t, std::byte*);
template bool storeNumbers(ElementType, const double*, size_t, std::byte*);
template bool storeNumbers(ElementType, const int64_t*, size_t, std::byte*);

} // namespace graft::fold
