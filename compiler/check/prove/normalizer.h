#pragma once

#include "compiler/check/prove/symbolic.h"

namespace graft::check::prove {

/// A term with the same value wherever the path's premises hold, in which indices and sums that are provably
/// equal are written alike. Two sides that compute the same then mostly cancel, however long their sums are:
/// a sum is split by linearity, and two sums are the same if their counts and their terms are.
Term normalized(Path& path, Term term);

/// Assumes what follows from each equation between two products, once their common factors are not 0.
void cancelFactors(Path& path);

} // namespace graft::check::prove
