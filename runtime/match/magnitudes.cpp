#include "runtime/match/magnitudes.h"

#include "runtime/ir/numbers.h"
#include "runtime/ir/rowwise_bytes.h"

#include <algorithm>
#include <limits>

namespace graft::match {
namespace {

/// A piece of a file that fits the processor's cache.
constexpr uint64_t pieceBytes = uint64_t{256} << 10;

/// Without their signs, floats are ordered as their bits are, with NaN last. So the loop is one of integers,
/// which the compiler vectorizes.
template <class Bits>
std::optional<Magnitudes> scan(const Tensor& tensor) {
  constexpr Bits unsignedBits = std::numeric_limits<Bits>::max();
  // Counted from the least number above 0, so that 0 wraps around to the end.
  Bits least = unsignedBits, greatest = 0;
  const uint64_t size = tensor.byteSize(), step = tensor.fileRange() ? pieceBytes : size;
  for (uint64_t offset = 0; offset < size; offset += step) {
    const Result<Bytes> piece = tensor.read(offset, std::min(step, size - offset));
    if (!piece) return std::nullopt;
    for (const Bits element : piece->as<Bits>()) {
      const Bits magnitude = element & unsignedBits;
      least = std::min<Bits>(least, (magnitude - 1) & unsignedBits);
      greatest = std::max(greatest, magnitude);
    }
  }
  const ElementType type = tensor.elementType();
  return Magnitudes{greatest == 0 ? std::numeric_limits<double>::infinity() : decodeFloat(type, least + 1),
                    decodeFloat(type, greatest)};
}

} // namespace

std::optional<Magnitudes> magnitudesOf(const Tensor& tensor) {
  if (const auto* deferred = dynamic_cast<const RowwiseBytes*>(tensor.deferred()))
    if (const Tensor* operand = deferred->permutedOperand()) return magnitudesOf(*operand);
  switch (tensor.elementType()) {
  case ElementType::Float16:
  case ElementType::BFloat16: return scan<int16_t>(tensor);
  case ElementType::Float: return scan<int32_t>(tensor);
  case ElementType::Double: return scan<int64_t>(tensor);
  default: return std::nullopt;
  }
}

} // namespace graft::match
