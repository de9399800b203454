// The numbers in an instance's constants and inputs.
#pragma once

#include "compiler/check/generate/constraint.h"
#include "graft/tensor.h"
#include "runtime/verify/random.h"

namespace graft::check {

using verification::Random;

enum class Flavor : uint8_t {
  /// Whole numbers around zero, with many ties and both zeros. Arithmetic on them is mostly exact.
  Small,
  Normal,
  Positive,
  /// Larger numbers, and those at and beside the landmarks.
  Wide,
  /// Normal, with some NaNs or infinities.
  WithNaN,
  WithInfinity,
  /// Floats beside the bounds at which Exp overflows or gives 0.
  Large,
  /// Numbers that a narrower type cannot hold, and the ends of an integer's range.
  Extreme,
};

struct DataPlan {
  Flavor flavor = Flavor::Small;
  Domain domain = Domain::Any;
  /// Numbers at which the rule may behave differently.
  std::span<const double> landmarks;
};

Tensor randomTensor(ElementType type, const Shape& shape, const DataPlan& plan, Random& random);

/// `elements` are repeated to fill the shape. No tensor if the type cannot hold one of them.
Tensor tensorOf(ElementType type, const Shape& shape, std::span<const Binding> elements);

} // namespace graft::check
