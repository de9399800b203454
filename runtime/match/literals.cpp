// Literals in patterns.
#include "graft/shapes.h"
#include "runtime/ir/numbers.h"
#include "runtime/match/attempt.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <cmath>

namespace graft::match {
namespace {

constexpr double relativeTolerance = 1e-4;

/// The gap between the numbers of `type` around `number`. It is 0 for types so fine that the relative
/// tolerance is wider.
double unitInLastPlace(ElementType type, double number) {
  if (bitWidth(type) >= 32) return 0;
  const uint64_t bits = encodeFloat(type, std::abs(number));
  const double here = decodeFloat(type, bits);
  const double above = decodeFloat(type, bits + 1);
  if (std::isfinite(above) && above > here) return above - here;
  return std::isfinite(here) && bits != 0 ? here - decodeFloat(type, bits - 1) : 0;
}

/// No literal that is farther from the element than this matches it, exactly or with `~`.
double reachOf(Datum element) {
  // The last term covers the rounding to a subnormal float.
  return 2 * (std::abs(element.real()) * relativeTolerance +
              unitInLastPlace(element.precision(), element.real())) +
         0x1p-148;
}

struct Literal {
  Datum written;
  bool approximate;
  bool signOfZeroCounts;

  bool matches(Datum element) const {
    if (!element.is(Datum::Kind::Float) || !written.isNumber()) return areEqual(element, written).isTrue();
    const double number = element.real();
    if (std::isnan(written.real())) return std::isnan(number);
    if (written.real() == 0 || number == 0)
      return number == written.real() &&
             (!signOfZeroCounts || std::signbit(number) == std::signbit(written.real()));
    if (number == written.real()) return true;
    if (approximate && areClose(element, written)) return true;
    const ElementType type = element.precision();
    const std::optional<uint64_t> bits =
        written.isIntegral() ? encodeLiteral(type, written.integer()) : encodeLiteral(type, written.real());
    return bits && decodeFloat(type, *bits) == number;
  }
};

using Extremes = std::optional<std::pair<Datum, Datum>>;

/// The numbers that a literal matches lie in one range, in which -0 comes before 0. So it matches all
/// elements if it matches these two.
Extremes scanExtremes(const Tensor& tensor, Datum first) {
  std::pair extremes(first, first);
  if (tensor.elementType() == ElementType::String)
    return llvm::all_equal(tensor.strings()) ? Extremes(extremes) : std::nullopt;
  const Result<Bytes> bytes = tensor.read();
  if (!bytes) return std::nullopt;
  const bool isReal = first.is(Datum::Kind::Float);
  const double reach = isReal ? 2 * reachOf(first) : 0;
  const auto place = [](Datum element) { return std::pair(element.real(), !std::signbit(element.real())); };
  for (int64_t index = 0, count = tensor.elementCount(); index < count; ++index) {
    const Datum element = elementAt(tensor.elementType(), bytes->data(), index);
    if (!areSame(element, first) && !(reach > 0 && std::abs(element.real() - first.real()) <= reach))
      return std::nullopt;
    if (isReal && place(element) < place(extremes.first)) extremes.first = element;
    if (isReal && place(element) > place(extremes.second)) extremes.second = element;
  }
  return extremes;
}

/// Of a constant that is not empty.
Extremes extremesOf(Attempt& attempt, const Value& value) {
  const Datum first = attempt.firstElement(value);
  return attempt.digested(value, &Attempt::Digest::extremes,
                          [&] { return scanExtremes(*value.constant(), first); });
}

/// Whether a literal could stand for this value too. Two such operands must not vouch for each other's shape.
bool mayBeLiteral(Attempt& attempt, const Value& value) {
  return value.constant() && value.constant()->elementCount() != 0 && extremesOf(attempt, value);
}

/// Whether the other operands of `user` give its result every dim that `constant` would.
bool keepsShape(Attempt& attempt, const Node& user, const Value& constant) {
  // Elsewhere an operand is broadcast to a shape that it has no say in.
  if (!hasTrait(user.op(), Trait::Broadcasting)) return true;
  llvm::SmallVector<Dims, 2> others;
  for (const Value* input : user.inputs())
    if (input && input != &constant && !mayBeLiteral(attempt, *input))
      others.push_back(attempt.facts(*input).dims);

  const Tensor::Dims dims = constant.constant()->dims();
  for (size_t fromEnd = 1; fromEnd <= dims.size(); ++fromEnd) {
    const int64_t size = dims[dims.size() - fromEnd];
    const auto covers = [&](Dims other) {
      return other.size() >= fromEnd &&
             (size == 1 || proveEqual(other[other.size() - fromEnd], size) == Truth::True);
    };
    if (std::ranges::none_of(others, covers)) return false;
  }
  return true;
}

/// `noop_with_empty_axes`, at a reduction that has axes.
bool isIgnoredFlag(Datum subject, Datum user) {
  return subject.isIntegral() && !user.isNone() &&
         rewrite::NodeView(*user.op().node, *user.op().written).reducesGivenAxes();
}

bool matchesLiteral(Attempt& attempt, Datum subject, Datum written, Datum user, bool approximate) {
  const Literal literal{written, approximate, attempt.rule()->info.precision == Precision::Exact};
  const Value* value = subject.value();
  if (!value) return literal.matches(subject) || (isIgnoredFlag(subject, user) && written.isIntegral());

  const Tensor* tensor = value->constant();
  if (!tensor || tensor->elementCount() == 0 || (tensor->rank() != 0 && user.isNone())) return false;
  if (!literal.matches(attempt.firstElement(*value))) return false;
  if (tensor->rank() == 0) return true;
  if (!keepsShape(attempt, *user.op().node, *value)) return false;
  const Extremes extremes = extremesOf(attempt, *value);
  return extremes && literal.matches(extremes->first) && literal.matches(extremes->second);
}

Datum readFirstElement(const Tensor& tensor) {
  if (tensor.elementType() == ElementType::String) return std::string_view(tensor.strings().front());
  const Result<Bytes> bytes = tensor.read(0, (bitWidth(tensor.elementType()) + 7) / 8);
  return bytes ? elementAt(tensor.elementType(), bytes->data(), 0) : Datum::unknown();
}

} // namespace

bool areClose(Datum a, Datum b) {
  const double x = a.real();
  const double y = b.real();
  if (x == 0 || y == 0 || !std::isfinite(x) || !std::isfinite(y)) return x == y;
  const double gap = std::abs(x - y);
  return gap <= relativeTolerance * std::abs(y) || gap <= unitInLastPlace(a.precision(), y) ||
         gap <= unitInLastPlace(b.precision(), x);
}

Datum Attempt::firstElement(const Value& constant) {
  const Tensor& tensor = *constant.constant();
  if (!tensor.fileRange() && !tensor.isDeferred()) return readFirstElement(tensor);
  const auto [entry, isNew] = firstElements_.try_emplace(&constant);
  if (isNew) entry->second = readFirstElement(tensor);
  return entry->second;
}

bool Match::isLiteral(Datum subject, Datum literal, Datum user) {
  return matchesLiteral(Attempt::of(*this), subject, literal, user, false);
}

bool Match::isNear(Datum subject, Datum literal, Datum user) {
  return matchesLiteral(Attempt::of(*this), subject, literal, user, true);
}

Datum Match::withRank(Datum value, unsigned rank) {
  const Tensor* tensor = isConstant(value) ? value.value()->constant() : nullptr;
  if (!tensor || tensor->rank() != 1 - rank || tensor->elementCount() != 1) return value;
  constexpr int64_t one = 1;
  return &Attempt::of(*this).transaction().constant(tensor->reshaped(Tensor::Dims(&one, rank)));
}

Datum Match::orZero(Datum value) {
  return value.isNone() ? Datum(&Attempt::of(*this).transaction().constant(rewrite::zeroTensor())) : value;
}

std::pair<size_t, size_t> Match::literalsNear(const Node& node, size_t input,
                                              std::span<const double> literals) {
  const Value* value = node.input(input);
  if (!value || !value->constant() || value->constant()->elementCount() == 0) return {};
  const Datum element = Attempt::of(*this).firstElement(*value);
  if (!element.isNumber() || !std::isfinite(element.real())) return {};
  const double reach = element.isIntegral() ? 0 : reachOf(element);
  return {std::ranges::lower_bound(literals, element.real() - reach) - literals.begin(),
          std::ranges::upper_bound(literals, element.real() + reach) - literals.begin()};
}

} // namespace graft::match
