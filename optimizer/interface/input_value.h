// The value that a user gives an input, as a tensor of the input's element type.
#pragma once

#include "graft/tensor.h"

namespace graft::interface {

/// A number, a list of numbers or the path of an .npy file. Lists are parted by commas or spaces, and may
/// stand in brackets and nest. For strings, anything but a path is one string.
Result<Tensor> readValue(std::string_view text, ElementType type);

/// Floats are rounded. A number that `type` cannot hold is an error.
Result<Tensor> converted(const Tensor& array, ElementType type);

} // namespace graft::interface
