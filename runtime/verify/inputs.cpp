#include "runtime/verify/inputs.h"

#include "runtime/ir/numbers.h"
#include "runtime/support/text.h"
#include "runtime/verify/input_uses.h"
#include "runtime/verify/narrowing.h"
#include "runtime/verify/random.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace graft::verification {
namespace {

using Integers = InputPlan::Integers;

constexpr uint64_t largestInputBytes = uint64_t{4} << 30;
/// The open dims of an input multiply to no more than this.
constexpr uint64_t largestOpenProduct = uint64_t{1} << 23;

/// The bits of the lowest finite number.
uint64_t lowestOf(ElementType type) { return encodeFloat(type, -INFINITY) - 1; }

class FeedGenerator {
public:
  explicit FeedGenerator(const InputPlan& plan) : plan_(plan), random_(plan.seed) {}

  Result<Datum> datumFor(const Signature::Input& input, const Type* type) {
    if (type && type->kind == Type::Kind::Optional) return datumFor(input, type->contained.get());
    const bool isSequence = type && type->kind == Type::Kind::Sequence;
    const Type* tensorType = isSequence ? type->contained.get() : type;
    if (!tensorType || !tensorType->isTensor() || !isKnown(tensorType->elementType))
      return failure("", concat("cannot make up a value of ", type ? type->str() : "unknown type"));
    const ElementType elementType = tensorType->elementType;
    const std::optional<std::vector<int64_t>> dims = dimsFor(input);
    // An empty string takes no bytes, but still takes memory.
    const ElementType stored = bitWidth(elementType) ? elementType : ElementType::Complex128;
    const auto size = dims ? Tensor::byteSizeOf(stored, *dims) : std::nullopt;
    if (!size || *size > largestInputBytes)
      return failure("", concat(type->str(), " is too large to make up"));
    if (!isSequence) return Datum(tensorFor(*input.value, elementType, *dims));
    std::vector<Tensor> elements(3);
    for (Tensor& element : elements)
      element = tensorFor(*input.value, elementType, *dims);
    return Datum::sequence(std::move(elements));
  }

private:
  std::optional<std::vector<int64_t>> dimsFor(const Signature::Input& input) const {
    if (!input.shape)
      return std::vector<int64_t>(1 + plan_.seed % 4, plan_.integers == Integers::Cautious ? 2 : 3);
    std::vector<int64_t> dims;
    uint64_t openProduct = 1;
    for (const DeclaredDim& dim : *input.shape) {
      dims.push_back(dim.size ? *dim.size : plan_.sizes.at(dim.name));
      if (!dim.size) openProduct = llvm::SaturatingMultiply<uint64_t>(openProduct, dims.back());
    }
    return openProduct <= largestOpenProduct ? std::optional(dims) : std::nullopt;
  }

  Tensor tensorFor(const Value& input, ElementType type, Tensor::Dims dims) {
    size_t count = 1;
    for (const int64_t dim : dims)
      count *= dim;
    if (type == ElementType::String) {
      std::vector<std::string> strings(count);
      for (std::string& text : strings)
        text = concat(random_.between(0, 9));
      return {dims, std::move(strings)};
    }
    const auto fill = [&](std::span<std::byte> data) {
      std::ranges::fill(data, std::byte{});
      if (type == ElementType::Complex64)
        fillFloats(ElementType::Float, data.data(), 2 * count);
      else if (type == ElementType::Complex128)
        fillFloats(ElementType::Double, data.data(), 2 * count);
      else if (isMask(input) && plan_.padsLeft && dims.size() > 1 && bitWidth(type) >= 8)
        fillPaddedMask(type, data.data(), count, dims, isFloat(type) && isBias(input));
      else if (isFloat(type))
        fillFloats(type, data.data(), count);
      else if (isMask(input))
        fillMask(type, data.data(), count, dims.empty() ? 1 : dims.back());
      else
        fillIntegers(input, type, data.data(), count);
    };
    return {type, dims, Bytes::make(*Tensor::byteSizeOf(type, dims), fill)};
  }

  void fillFloats(ElementType type, std::byte* data, size_t count) {
    const double spread = plan_.seed % 2 == 0 ? 1 : 3;
    for (size_t i = 0; i < count; ++i)
      storeBits(type, data, i,
                encodeFloat(type, plan_.isPositive ? random_.fraction() : spread * random_.normal()));
  }

  void fillMask(ElementType type, std::byte* data, size_t count, size_t rowLength) {
    for (size_t i = 0; i < count; ++i)
      storeBits(type, data, i,
                (i % rowLength == 0 && rowLength > 1) || random_.chance(0.8) ||
                    (rowLength == 1 && plan_.integers == Integers::Cautious));
  }

  /// The first prompt has two tokens, the second no padding, and the others one token. A mask with a row for
  /// each query is causal too.
  static void fillPaddedMask(ElementType type, std::byte* data, size_t count, Tensor::Dims dims,
                             bool isAdded) {
    const int64_t keys = dims.back(), queries = dims.size() > 2 ? dims[dims.size() - 2] : 1;
    for (int64_t i = 0; std::cmp_less(i, count); ++i) {
      const int64_t prompt = i / (static_cast<int64_t>(count) / dims.front()), key = i % keys;
      const int64_t length = prompt == 0 ? std::min<int64_t>(2, (keys + 1) / 2) : prompt == 1 ? keys : 1;
      const bool isVisible = key >= keys - length && key <= keys - queries + i / keys % queries;
      storeBits(type, data, i,
                isAdded ? (isVisible ? 0 : lowestOf(type)) : *encodeLiteral(type, int64_t{isVisible}));
    }
  }

  /// Numbers of every length are equally likely, and the ends of the range come up often.
  uint64_t anyInteger(ElementType type) {
    const unsigned width = bitWidth(type);
    const uint64_t all = llvm::maskTrailingOnes<uint64_t>(width);
    if (random_.chance(0.1)) return random_.pick({uint64_t{0}, all >> 1, (all >> 1) + 1, all});
    const uint64_t bits = random_.bits() & all;
    if (width <= 8) return bits;
    const uint64_t magnitude = bits >> random_.below(width);
    return isSignedInteger(type) && random_.chance(0.5) ? ~magnitude & all : magnitude;
  }

  void fillIntegers(const Value& input, ElementType type, std::byte* data, size_t count) {
    const std::optional<IntegerRange> used = rangeFromUses(input, Shapes::of(input.graph().model()));
    const bool isCautious = plan_.integers == Integers::Cautious;
    const bool isExtreme =
        plan_.integers == Integers::Extreme && !Narrowing::of(input.graph().model()).hasSmallIntegers;
    const bool isFree =
        !used && !isCautious && isInteger(type) && (bitWidth(type) <= 8 || (isExtreme && isOnlyData(input)));
    const IntegerRange range = used.value_or(isCautious ? IntegerRange{0, 1} : IntegerRange{-4, 5});
    const unsigned width = std::min(bitWidth(type), 32U);
    const int64_t low = std::max(range.low, isSignedInteger(type) ? llvm::minIntN(width) : 0);
    const int64_t high = std::min(range.high, llvm::maxIntN(width + !isSignedInteger(type)));
    for (size_t i = 0; i < count; ++i) {
      if (isFree)
        storeBits(type, data, i, anyInteger(type));
      else if (type == ElementType::Bool)
        // The few runs should take both branches of an If.
        storeBits(type, data, i, (count == 1 ? plan_.seed >> flags_++ % 2 : random_.bits()) & 1);
      else
        storeBits(type, data, i, *encodeLiteral(type, random_.between(low, high)));
    }
  }

  const InputPlan& plan_;
  Random random_;
  unsigned flags_ = 0;
};

} // namespace

Result<Feed> generateFeed(const Signature& signature, const InputPlan& plan) {
  FeedGenerator generator(plan);
  Feed feed;
  for (const Signature::Input& input : signature.inputs()) {
    Result<Datum> datum = generator.datumFor(input, input.value->type());
    if (!datum) return datum.status().within(concat("input ", quote(input.value->name())));
    feed.push_back({std::string(input.value->name()), *std::move(datum)});
  }
  return feed;
}

} // namespace graft::verification
