#include "runtime/verify/difference.h"

#include "runtime/ir/numbers.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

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

bool areAlike(const Tensor& a, const Tensor& b) {
  return a.elementType() == b.elementType() && std::ranges::equal(a.dims(), b.dims());
}

bool isReal(ElementType type) { return isFloat(type) || isInteger(type) || type == ElementType::Bool; }

/// Of two tensors of real numbers that are alike. Integers have no tolerance.
std::vector<double> errorsOf(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  const ElementType type = expected.elementType();
  const std::vector<double> from = *expected.toDoubles();
  std::vector<double> errors = *actual.toDoubles();
  if (!isFloat(type)) {
    // Large integers that differ may be the same double.
    const Bytes a = *expected.read(), b = *actual.read();
    for (size_t i = 0; i < from.size(); ++i)
      if (loadBits(type, a.data(), i) == loadBits(type, b.data(), i))
        errors[i] = 0;
      else
        errors[i] = std::max(1.0, distance(from[i], errors[i]));
    return errors;
  }
  const double relative = tolerance.relative.value_or(defaultRelativeTolerance(type));
  const double absolute = tolerance.absolute.value_or(relative * largestFinite(from) / 4);
  for (size_t i = 0; i < from.size(); ++i) {
    const double error = distance(from[i], errors[i]);
    errors[i] = std::isinf(error) || error > absolute + relative * std::abs(from[i]) ? error : 0;
  }
  return errors;
}

std::string integerAt(const Tensor& tensor, size_t index) {
  const ElementType type = tensor.elementType();
  const uint64_t bits = loadBits(type, tensor.read()->data(), index);
  return isSignedInteger(type) ? concat(decodeInteger(type, bits)) : concat(bits);
}

Difference ofNumbers(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  Difference difference{.largestError = std::ranges::max(errorsOf(expected, actual, {0, 0}))};
  const std::vector<double> errors = errorsOf(expected, actual, tolerance);
  const auto worst = std::ranges::max_element(errors) - errors.begin();
  if (errors[worst] == 0) return difference;
  difference.mismatch =
      isFloat(expected.elementType())
          ? describeChange(expected, worst, (*expected.toDoubles())[worst], (*actual.toDoubles())[worst])
          : changeAt(expected, worst, integerAt(expected, worst), integerAt(actual, worst));
  return difference;
}

Difference ofStrings(const Tensor& expected, const Tensor& actual) {
  const auto [from, to] = std::ranges::mismatch(expected.strings(), actual.strings());
  if (from == expected.strings().end()) return {};
  return {INFINITY, changeAt(expected, from - expected.strings().begin(), quote(*from), quote(*to))};
}

Difference ofTensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  if (!areAlike(expected, actual)) return {INFINITY, concat(typeOf(expected), " became ", typeOf(actual))};
  if (expected == actual) return {};
  if (expected.elementType() == ElementType::String) return ofStrings(expected, actual);
  if (isReal(expected.elementType())) return ofNumbers(expected, actual, tolerance);
  return {INFINITY, "its bits changed"};
}

bool holdNumbersAlike(const Datum& a, const Datum& b) {
  return a.kind == b.kind && std::ranges::equal(a.tensors, b.tensors, [](const Tensor& x, const Tensor& y) {
           return areAlike(x, y) && isReal(x.elementType());
         });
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

std::optional<std::vector<double>> errorsBeyond(const Datum& expected, const Datum& actual,
                                                const Tolerance& tolerance) {
  if (!holdNumbersAlike(expected, actual)) return std::nullopt;
  std::vector<double> errors;
  for (const auto [from, to] : llvm::zip_equal(expected.tensors, actual.tensors))
    llvm::append_range(errors, errorsOf(from, to, tolerance));
  return errors;
}

Datum nearestTo(const Datum& actual, const Datum& first, const Datum& second) {
  if (!holdNumbersAlike(first, actual) || !holdNumbersAlike(second, actual)) return first;
  Datum nearest = first;
  for (auto [tensor, other, target] : llvm::zip_equal(nearest.tensors, second.tensors, actual.tensors)) {
    const ElementType type = tensor.elementType();
    const std::vector<double> own = errorsOf(tensor, target, {0, 0}),
                              others = errorsOf(other, target, {0, 0});
    const Bytes kept = *tensor.read(), taken = *other.read();
    tensor = Tensor(type, target.dims(), Bytes::make(kept.size(), [&](std::span<std::byte> data) {
                      std::ranges::copy(kept, data.begin());
                      for (size_t i = 0; i < own.size(); ++i)
                        if (others[i] < own[i])
                          storeBits(type, data.data(), i, loadBits(type, taken.data(), i));
                    }));
  }
  return nearest;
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
