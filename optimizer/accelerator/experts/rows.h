// Tensors as rows of features, and where an operator takes each row of its result from.
#pragma once

#include "optimizer/accelerator/emitter.h"
#include "optimizer/accelerator/experts/router.h"

#include <llvm/ADT/ArrayRef.h>

namespace graft::llm::experts {

/// For each trial of the router, a list of rows.
using RowLists = std::vector<Ints>;

/// Some rows of a value. A row is an index along all axes but the features, flattened.
struct View {
  Value* value = nullptr;
  /// None for a number, one for a vector, and for a matrix its inputs and outputs.
  llvm::SmallVector<size_t, 2> features;
  std::shared_ptr<const RowLists> rows;
};

/// The labels of `rank` axes that broadcast from the last: ..., -2, -1.
Labels trailingLabels(size_t rank);

/// The shape with 1 for each feature axis.
llvm::SmallVector<Dim> rowShape(Shapes& shapes, const View& view);

/// The rows of `operand` that an operator reads for those of `result`, where axes with one label run together
/// and those of size 1 are repeated. `operand` has its features already.
std::optional<View> alignRows(Router& router, const View& result, const Labels& resultLabels, View operand,
                              const Labels& operandLabels);

/// The same for an operand that is broadcast. It has those features that it is not repeated along.
std::optional<View> broadcastRows(Router& router, const View& result, Value& operand);

/// If the value's producer only moves whole rows, the same rows in its operand.
std::optional<View> lookThrough(Router& router, const View& view);

/// For a view of a Concat along its rows: for each of its rows, which operand it comes from and which row of
/// that. Nothing for any other view.
std::optional<std::pair<RowLists, RowLists>> traceConcat(Router& router, const View& view);

} // namespace graft::llm::experts
