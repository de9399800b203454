// Where single operators leave their result open, or ONNX Runtime departs from them.
#pragma once

#include "compiler/check/judge/numerics.h"

namespace graft::check {

/// Whether the operands are outside what ONNX defines though ONNX Runtime takes them, or meet one of its
/// known faults. The first input is a tensor.
bool hitsQuirk(const Operands& operands);

/// By how much more than usual the result may be off. ONNX Runtime takes a variance as the difference of two
/// means, which loses digits where it is small against them.
double errorGrowth(const Operands& operands);

} // namespace graft::check
