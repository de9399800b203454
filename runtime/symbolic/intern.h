// For the files that build terms.
#pragma once

#include "runtime/symbolic/term.h"

namespace graft::symbolic {

/// The one term with these fields, which must be in normal form. Those from `id` on are filled in.
Term intern(TermNode node);

inline bool isEarlier(Term a, Term b) { return a->id < b->id; }
inline bool isNonNegative(Term a) { return a->range.low && *a->range.low >= 0; }

inline Sort widestSort(std::span<const Term> terms) {
  for (const Term term : terms)
    if (term->sort == Sort::Real) return Sort::Real;
  return Sort::Integer;
}

} // namespace graft::symbolic
