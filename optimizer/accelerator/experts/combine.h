// How the rows of a weighted result get back to their tokens.
#pragma once

#include "optimizer/accelerator/experts/reader.h"

namespace graft::llm::experts {

/// How the weighted results of experts are added back to their tokens.
struct Combine {
  /// It has no experts yet.
  Summand term;
  /// All rows of the last value before they are summed or scattered.
  View root;
  /// The token that each of them goes to.
  RowLists tokens;
  /// A scatter puts them in the place of the base's rows.
  bool overwrites = false;
  /// Unless this holds, they are replaced by zeros. May be null.
  const Value* predicate = nullptr;
};

Result<Combine> findCombine(Router& router, const Weighting& weighting);

} // namespace graft::llm::experts
