// Reading and comparing data.
#include "runtime/ir/numbers.h"
#include "runtime/match/attempt.h"

#include <cmath>

namespace graft::match {

ElementType Datum::elementType() const {
  const bool fits = isIntegral() && integer_ > 0 && integer_ < elementTypeCount;
  return fits ? static_cast<ElementType>(integer_) : ElementType::Undefined;
}

Datum Datum::operator[](int index) const {
  const std::span<const Datum> all = items();
  const size_t position = index < 0 ? all.size() + index : index;
  return position < all.size() ? all[position] : none();
}

Datum Datum::without(unsigned first, unsigned last) const {
  const std::span<const Datum> all = items();
  if (all.size() < size_t{first} + last) return Datum(all.first(0));
  return Datum(all.subspan(first, all.size() - first - last));
}

namespace {

bool areSameValue(const Value& a, const Value& b) {
  if (&a == &b) return true;
  return a.constant() && b.constant() && *a.constant() == *b.constant();
}

Datum areEqualLists(std::span<const Datum> a, std::span<const Datum> b) {
  if (a.size() != b.size()) return false;
  Datum all = true;
  for (size_t index = 0; index < a.size(); ++index) {
    const Datum one = areEqual(a[index], b[index]);
    if (one.isFalse()) return false;
    if (one.isUnknown()) all = one;
  }
  return all;
}

Datum areEqualDims(Dim a, Dim b) {
  const Truth truth = proveEqual(a, b);
  return truth == Truth::Unknown ? Datum::unknown() : Datum(truth == Truth::True);
}

/// One at least is a float.
bool areEqualNumbers(Datum a, Datum b) {
  if (a.real() != b.real()) return false;
  // Large integers are rounded on their way to double.
  const Datum integral = a.isIntegral() ? a : b;
  return !integral.isIntegral() ||
         (a.real() < 0x1p63 && static_cast<int64_t>(a.real()) == integral.integer());
}

} // namespace

Datum areEqual(Datum a, Datum b) {
  using enum Datum::Kind;
  if (a.isIntegral() && b.isIntegral()) return a.integer() == b.integer();
  if (a.isUnknown() || b.isUnknown()) return Datum::unknown();
  if (a.isNone() || b.isNone()) return a.isNone() && b.isNone();
  if (a.isNumber() && b.isNumber()) return areEqualNumbers(a, b);
  if (a.is(Symbolic) || b.is(Symbolic)) return areEqualDims(a.dim(), b.dim());
  if (a.kind() != b.kind()) return Datum::unknown();
  switch (a.kind()) {
  case String: return a.text() == b.text();
  case Value: return areSameValue(*a.value(), *b.value());
  case List: return areEqualLists(a.items(), b.items());
  case Operator: return a.op().node->operatorName() == b.op().node->operatorName();
  case Opaque: return a.opaque()->hasSamePayload(*b.opaque()) ? Datum(true) : Datum::unknown();
  default: return Datum::unknown();
  }
}

bool areSame(Datum a, Datum b) {
  if (a.is(Datum::Kind::List) && b.is(Datum::Kind::List))
    return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(), areSame);
  if (a.is(Datum::Kind::Float) && b.is(Datum::Kind::Float) && std::isnan(a.real()))
    return std::isnan(b.real());
  return areEqual(a, b).isTrue();
}

Datum elementAt(ElementType type, const std::byte* data, size_t index) {
  if (isFloat(type)) return {decodeFloat(type, loadBits(type, data, index)), type};
  if (!isInteger(type) && type != ElementType::Bool) return Datum::unknown();
  const int64_t number = decodeInteger(type, loadBits(type, data, index));
  if (type == ElementType::Bool) return number != 0;
  return type == ElementType::UInt64 && number < 0 ? Datum::unknown() : Datum(number);
}

Datum elementsOf(Attempt& attempt, const Tensor& tensor) {
  const auto count = static_cast<size_t>(tensor.elementCount());
  if (count > maxItems) return Datum::unknown();
  if (tensor.elementType() == ElementType::String)
    return attempt.makeList(count, [&](size_t index) { return attempt.fromText(tensor.strings()[index]); });
  const Result<Bytes> bytes = tensor.read();
  if (!bytes) return Datum::unknown();
  if (tensor.elementType() == ElementType::Int64) return attempt.listOf(bytes->as<int64_t>());
  return attempt.makeList(
      count, [&](size_t index) { return elementAt(tensor.elementType(), bytes->data(), index); });
}

} // namespace graft::match
