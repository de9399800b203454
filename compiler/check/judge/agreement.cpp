#include "compiler/check/judge/agreement.h"

#include "compiler/check/judge/probe.h"
#include "runtime/support/text.h"
#include "runtime/verify/difference.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::check {
namespace {

bool floatsAgree(double a, double b, double allowed, const Leeway& leeway) {
  if (a == b)
    return std::signbit(a) == std::signbit(b) || !leeway.isExact || leeway.ignoresSignOfZero ||
           leeway.absolute > 0;
  if (std::isfinite(a) && std::isfinite(b)) return std::abs(a - b) <= allowed;
  if ((std::isnan(a) && std::isnan(b)) || leeway.ignoresNonFinite || std::isinf(allowed)) return true;
  return leeway.mergesNonFinite && !std::isfinite(a) && !std::isfinite(b);
}

std::string ofElements(const Tensor& before, const Tensor& after, const Leeway& leeway,
                       std::span<const double> slack) {
  const ElementType type = before.elementType();
  if (leeway.ignoresElements || before == after) return "";
  const auto a = before.toDoubles();
  const auto b = after.toDoubles();
  if (!a || !b || (!isFloat(type) && leeway.absolute == 0 && llvm::none_of(slack, std::identity())))
    return verification::differenceOf(before, after).mismatch;

  const double largest = verification::largestFinite(*a);
  const double relative = leeway.isExact || !isFloat(type) ? 0 : std::max(leeway.relative, roundingOf(type));
  for (size_t i = 0; i < a->size(); ++i) {
    const double size = std::isfinite((*a)[i]) ? std::abs((*a)[i]) : 0;
    const double allowed =
        relative * (size + (leeway.ignoresNonFinite ? std::max(largest, 1.0) : std::min(largest, 1.0)) / 4);
    if (!floatsAgree((*a)[i], (*b)[i], allowed + leeway.absolute + (i < slack.size() ? slack[i] : 0), leeway))
      return verification::describeChange(before, i, (*a)[i], (*b)[i]);
  }
  return "";
}

} // namespace

double roundingOf(ElementType type) {
  if (!isFloat(type)) return 0;
  return type == ElementType::Double ? 1e-12 : type == ElementType::Float ? 1e-5 : 2 * epsilonOf(type);
}

std::string disagreement(std::span<const Datum> before, std::span<const Datum> after, const Leeway& leeway) {
  size_t next = 0;
  for (const auto& [first, second] : llvm::zip_equal(before, after)) {
    if (first.kind != second.kind || first.tensors.size() != second.tensors.size())
      return verification::differenceOf(first, second).mismatch;
    for (const auto& [a, b] : llvm::zip_equal(first.tensors, second.tensors)) {
      if (a.elementType() != b.elementType() || !llvm::equal(a.dims(), b.dims()))
        return verification::differenceOf(a, b).mismatch;
      const std::span<const double> slack =
          next < leeway.slack.size() ? leeway.slack[next] : std::span<const double>();
      if (std::string change = ofElements(a, b, leeway, slack); !change.empty()) return change;
      ++next;
    }
  }
  return "";
}

} // namespace graft::check
