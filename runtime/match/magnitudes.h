#pragma once

#include "graft/tensor.h"

namespace graft::match {

struct Magnitudes {
  /// The least absolute value that is not 0. Infinite if there is none.
  double least;
  /// The greatest absolute value; NaN if an element is. 0 without elements.
  double greatest;
};

/// Takes one pass over the data. Nothing unless the tensor can be read, and is of an IEEE float type or
/// bfloat16.
std::optional<Magnitudes> magnitudesOf(const Tensor& tensor);

} // namespace graft::match
