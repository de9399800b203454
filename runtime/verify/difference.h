// How far two results are apart.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

struct Difference {
  /// The largest absolute difference between two elements; infinite if only one is NaN.
  double largestError = 0;
  /// The worst disagreement, in words; empty if there is none.
  std::string mismatch;
};

/// The largest magnitude among the finite numbers, or 0.
double largestFinite(std::span<const double> numbers);

/// The relative error that rounding explains in a whole model's result of this type; 0 if it is not a float.
double defaultRelativeTolerance(ElementType type);

/// Kinds, lengths, element types and shapes must be equal. NaN equals NaN.
Difference differenceOf(const Datum& expected, const Datum& actual, const Tolerance& tolerance = {});

/// For each element of all the tensors, its error, or 0 if that is within the tolerance. Nothing if the two
/// differ in more than their numbers.
std::optional<std::vector<double>> errorsBeyond(const Datum& expected, const Datum& actual,
                                                const Tolerance& tolerance);

/// Takes each element from `first` or from `second`, whichever is nearer to that of `actual`.
Datum nearestTo(const Datum& actual, const Datum& first, const Datum& second);

/// "1 became 2 at [0,3]".
std::string describeChange(const Tensor& tensor, size_t flatIndex, double from, double to);

/// "float[2,3]", "a sequence of 2", "none".
std::string describeType(const Datum& datum);

} // namespace graft::verification
