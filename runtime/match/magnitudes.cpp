#include "runtime/match/magnitudes.h"

#include "runtime/fold/parallel.h"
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
struct Extremes {
  static constexpr Bits unsignedBits = std::numeric_limits<Bits>::max();

  static Extremes of(std::span<const Bits> elements) {
    Bits least = unsignedBits, greatest = 0;
    for (const Bits element : elements) {
      const Bits magnitude = element & unsignedBits;
      least = std::min<Bits>(least, (magnitude - 1) & unsignedBits);
      greatest = std::max(greatest, magnitude);
    }
    return {least, greatest};
  }

  /// Counted from the least number above 0, so that 0 wraps around to the end.
  Bits least = unsignedBits;
  Bits greatest = 0;
};

template <class Bits>
std::optional<Magnitudes> scan(const Tensor& tensor) {
  const uint64_t size = tensor.byteSize(),
                 step = tensor.fileRange() ? pieceBytes : std::max<uint64_t>(size, 1);
  std::vector<std::optional<Extremes<Bits>>> pieces((size + step - 1) / step);
  fold::parallelFor(
      std::ssize(pieces), static_cast<int64_t>(step / sizeof(Bits)), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          if (const Result<Bytes> piece = tensor.read(i * step, std::min(step, size - i * step)))
            pieces[i] = Extremes<Bits>::of(piece->as<Bits>());
      });
  Extremes<Bits> all;
  for (const auto& piece : pieces) {
    if (!piece) return std::nullopt;
    all = {std::min(all.least, piece->least), std::max(all.greatest, piece->greatest)};
  }
  const ElementType type = tensor.elementType();
  return Magnitudes{all.greatest == 0 ? std::numeric_limits<double>::infinity()
                                      : decodeFloat(type, all.least + 1),
                    decodeFloat(type, all.greatest)};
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
