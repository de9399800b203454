#include "compiler/check/generate/data.h"

#include "runtime/ir/numbers.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::check {
namespace {

double sign(Random& random) { return random.pick({1.0, -1.0}); }

double wideNumber(const DataPlan& plan, Random& random) {
  if (plan.landmarks.empty() || random.chance(0.5)) return 5 * random.normal();
  return random.pickFrom(plan.landmarks) + random.pick({0.0, 0.0, 0.25, -0.25, 1.0, -1.0});
}

double randomFloat(const DataPlan& plan, Random& random) {
  switch (plan.flavor) {
  case Flavor::Small: return sign(random) * static_cast<double>(random.between(0, 3));
  case Flavor::Positive: return 0.01 + 2 * random.fraction() * random.fraction();
  case Flavor::Wide: return wideNumber(plan, random);
  case Flavor::WithNaN: return random.chance(0.3) ? NAN : random.normal();
  case Flavor::WithInfinity: return random.chance(0.3) ? sign(random) * INFINITY : random.normal();
  case Flavor::Large: return sign(random) * random.pick({1.0, 12.0, 30.0, 100.0, 800.0}) + random.normal();
  case Flavor::Extreme: return random.normal() * random.pick({1.0, 1e2, 1e3, 1e5, 1e10, 1e38, 1e-6, 1e-38});
  case Flavor::Normal: break;
  }
  return 1.5 * random.normal();
}

/// Only the bits that the type holds count.
int64_t extremeInteger(ElementType type, Domain domain, Random& random) {
  const int64_t width = bitWidth(type);
  const bool isSigned = isSignedInteger(type), isPositive = isSigned && domain == Domain::Positive;
  const uint64_t largest = ~uint64_t{0} >> (64 - width + (isSigned ? 1 : 0));
  // Past the largest number comes the least.
  const uint64_t end = largest + random.between(-1, isPositive ? 0 : 2);
  const uint64_t any = (random.bits() & largest) >> (random.chance(0.5) ? 0 : random.between(0, width - 1));
  const bool isNegated = isSigned && !isPositive && random.chance(0.5);
  return static_cast<int64_t>(random.chance(0.4) ? end : isNegated ? ~any : any);
}

int64_t randomInteger(ElementType type, const DataPlan& plan, Random& random) {
  const bool isNarrow = bitWidth(type) <= 8;
  if (plan.flavor == Flavor::Extreme) return extremeInteger(type, plan.domain, random);
  int64_t number = random.between(-3, 3);
  if (plan.flavor == Flavor::Positive)
    number = random.between(1, 4);
  else if (plan.flavor == Flavor::Wide && !isNarrow)
    number = std::llround(wideNumber(plan, random) * (bitWidth(type) >= 32 ? random.pick({1, 1, 1, 40}) : 1));
  else if (plan.flavor != Flavor::Small)
    number = isNarrow ? random.between(-5, 5) : random.between(-9, 9);
  return isSignedInteger(type) && plan.domain != Domain::Positive ? number : std::abs(number);
}

uint64_t randomBits(ElementType type, const DataPlan& plan, Random& random) {
  if (type == ElementType::Bool) return random.between(0, 1);
  if (isFloat(type)) {
    const double number = randomFloat(plan, random);
    return encodeFloat(type, plan.domain == Domain::Any        ? number
                             : number == 0                     ? 1
                             : plan.domain == Domain::Positive ? std::abs(number)
                                                               : number);
  }
  const uint64_t mask = ~uint64_t{0} >> (64 - bitWidth(type));
  const uint64_t bits = static_cast<uint64_t>(randomInteger(type, plan, random)) & mask;
  return bits == 0 && plan.domain != Domain::Any ? 1 : bits;
}

Tensor fromBits(ElementType type, const Shape& shape, FunctionRef<uint64_t(size_t)> bitsAt) {
  const std::optional<uint64_t> size = Tensor::byteSizeOf(type, shape);
  if (!size || bitWidth(type) > 64) return {};
  return {type, shape, Bytes::make(*size, [&](std::span<std::byte> data) {
            std::ranges::fill(data, std::byte{});
            for (int64_t i = 0, count = shape.count(); i < count; ++i)
              storeBits(type, data.data(), i, bitsAt(i));
          })};
}

} // namespace

Tensor randomTensor(ElementType type, const Shape& shape, const DataPlan& plan, Random& random) {
  if (type != ElementType::String)
    return fromBits(type, shape, [&](size_t) { return randomBits(type, plan, random); });
  std::vector<std::string> strings(shape.count());
  for (std::string& text : strings)
    text = concat(random.between(0, 3));
  return {shape, std::move(strings)};
}

Tensor tensorOf(ElementType type, const Shape& shape, std::span<const Binding> elements) {
  if (elements.empty() && shape.count() != 0) return {};
  if (type == ElementType::String) {
    if (!std::ranges::all_of(elements,
                             [](const Binding& element) { return element.is(Binding::Kind::String); }))
      return {};
    std::vector<std::string> strings(shape.count());
    for (size_t i = 0; i < strings.size(); ++i)
      strings[i] = elements[i % elements.size()].text();
    return {shape, std::move(strings)};
  }
  if (bitWidth(type) > 64) return {};
  std::vector<uint64_t> encoded;
  for (const Binding& element : elements) {
    if (!element.isNumber()) return {};
    const auto bits =
        element.isIntegral() ? encodeLiteral(type, element.integer()) : encodeLiteral(type, element.real());
    if (!bits) return {};
    encoded.push_back(*bits);
  }
  return fromBits(type, shape, [&](size_t i) { return encoded[i % encoded.size()]; });
}

} // namespace graft::check
