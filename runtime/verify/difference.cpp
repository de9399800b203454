#include "runtime/verify/difference.h"

#include "runtime/support/text.h"

#include <algorithm>
#include <cmath>

namespace graft::verification {
namespace {

std::string typeOf(const Tensor& tensor) {
  const std::string dims = tensor.rank() == 0 ? "" : concat('[', join(tensor.dims(), ","), ']');
  return concat(nameOf(tensor.elementType()), dims);
}

std::string changeAt(const Tensor& tensor, int64_t flatIndex, std::string_view from, std::string_view to) {
  std::vector<int64_t> position(tensor.rank());
  for (size_t axis = tensor.rank(); axis-- > 0; flatIndex /= tensor.dims()[axis])
    position[axis] = flatIndex % tensor.dims()[axis];
  return concat(from, " became ", to, position.empty() ? "" : concat(" at [", join(position, ","), ']'));
}

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

Difference ofFloats(const Tensor& tensor, std::span<const double> expected, std::span<const double> actual,
                    const Tolerance& tolerance) {
  const double relative = tolerance.relative.value_or(defaultRelativeTolerance(tensor.elementType()));
  const double absolute = tolerance.absolute.value_or(relative * largestFinite(expected) / 4);
  Difference difference;
  size_t worst = 0;
  double worstError = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = distance(expected[i], actual[i]);
    difference.largestError = std::max(difference.largestError, error);
    if (error > worstError && (std::isinf(error) || error > absolute + relative * std::abs(expected[i]))) {
      worst = i;
      worstError = error;
    }
  }
  if (worstError > 0) difference.mismatch = describeChange(tensor, worst, expected[worst], actual[worst]);
  return difference;
}

Difference ofIntegers(const Tensor& tensor, std::span<const int64_t> expected,
                      std::span<const int64_t> actual) {
  Difference difference;
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto [low, high] = std::minmax(expected[i], actual[i]);
    const auto error = static_cast<double>(static_cast<uint64_t>(high) - static_cast<uint64_t>(low));
    if (error > difference.largestError)
      difference = {error, changeAt(tensor, i, concat(expected[i]), concat(actual[i]))};
  }
  return difference;
}

Difference ofStrings(const Tensor& expected, const Tensor& actual) {
  const auto [from, to] = std::ranges::mismatch(expected.strings(), actual.strings());
  if (from == expected.strings().end()) return {};
  return {INFINITY, changeAt(expected, from - expected.strings().begin(), quote(*from), quote(*to))};
}

Difference ofTensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  if (expected.elementType() != actual.elementType() || !std::ranges::equal(expected.dims(), actual.dims()))
    return {INFINITY, concat(typeOf(expected), " became ", typeOf(actual))};
  if (expected == actual) return {};
  if (expected.elementType() == ElementType::String) return ofStrings(expected, actual);
  if (isFloat(expected.elementType())) {
    if (const auto a = expected.toDoubles(), b = actual.toDoubles(); a && b)
      return ofFloats(expected, *a, *b, tolerance);
  } else if (const auto a = expected.toInts(), b = actual.toInts(); a && b) {
    return ofIntegers(expected, *a, *b);
  }
  return {INFINITY, "its bits changed"};
}

} // namespace

double largestFinite(std::span<const double> numbers) {
  double largest = 0;
  for (const double number : numbers)
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  return largest;
}

double defaultRelativeTolerance(ElementType type) {
  switch (type) {
  case ElementType::Double: return 1e-9;
  case ElementType::Float: return 1e-4;
  case ElementType::Float16: return 1e-2;
  case ElementType::BFloat16: return 5e-2;
  default: return isFloat(type) ? 0.125 : 0;
  }
}

Difference differenceOf(const Datum& expected, const Datum& actual, const Tolerance& tolerance) {
  if (expected.kind != actual.kind || expected.tensors.size() != actual.tensors.size())
    return {INFINITY, concat(describeType(expected), " became ", describeType(actual))};
  Difference total;
  for (size_t i = 0; i < expected.tensors.size(); ++i) {
    const Difference part = ofTensors(expected.tensors[i], actual.tensors[i], tolerance);
    total.largestError = std::max(total.largestError, part.largestError);
    if (part.mismatch.empty() || !total.mismatch.empty()) continue;
    total.mismatch =
        part.mismatch + (expected.kind == Datum::Kind::Sequence ? concat(" in element ", i) : "");
  }
  return total;
}

std::string describeChange(const Tensor& tensor, size_t flatIndex, double from, double to) {
  const auto show = [&](double number) {
    if (std::isnan(number)) return std::string("nan");
    return bitWidth(tensor.elementType()) > 32 ? concat(number) : concat(static_cast<float>(number));
  };
  return changeAt(tensor, static_cast<int64_t>(flatIndex), show(from), show(to));
}

std::string describeType(const Datum& datum) {
  if (datum.kind == Datum::Kind::None) return "none";
  return datum.kind == Datum::Kind::Tensor ? typeOf(datum.tensor())
                                           : concat("a sequence of ", datum.tensors.size());
}

} // namespace graft::verification
