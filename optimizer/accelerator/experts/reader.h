// Reads an expert out of the graph, from its weighted result back to its inputs and weights.
#pragma once

#include "optimizer/accelerator/experts/mixture.h"
#include "optimizer/accelerator/experts/rows.h"
#include "optimizer/accelerator/experts/weighting.h"

namespace graft::llm::experts {

/// What the graph does to make some rows of a weighted result.
struct Reading {
  Program program;
  /// The rows that these steps read.
  std::vector<std::pair<int, std::shared_ptr<const RowLists>>> leaves;
  /// The rows of the base that are added to the result, if any are.
  std::shared_ptr<const RowLists> baseRows;
  /// Set in place of all the above if the rows come from different operands of a Concat: which each comes
  /// from.
  std::optional<RowLists> branches;
};

/// `root` is the product of `weighting`, or follows from it by a chain of nodes with one reader each. `base`
/// may be null.
Result<Reading> readExpert(Router& router, const Weighting& weighting, const View& root, const Value* base);

} // namespace graft::llm::experts
