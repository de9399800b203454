#pragma once

#include "graft/dim.h"

#include <map>

namespace graft::test {

using Sizes = std::map<std::string, int64_t, std::less<>>;

/// Python's `//`. The divisor is not 0.
int64_t floorQuotient(int64_t a, int64_t b);

/// Reads the expression as it is written, with none of the simplifier's help. Nothing if it is unknown, names
/// a symbol that `sizes` lacks, or is undefined or overflows there.
std::optional<int64_t> evaluate(Dim dim, const Sizes& sizes);

} // namespace graft::test
