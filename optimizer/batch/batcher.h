// Rewrites a graph so that it computes for each row of any batch what it computed for a row of its fixed one.
//
// The batch is followed forward from the inputs. A value that depends on them holds it as the outermost part
// of one axis; every other value is the same for all rows, and stays as it is. A node passes the batch on
// along an axis that its axis map calls Shared, so no row can read another.
//
//   x [1,8]                          x [B,8]
//   r = Reshape(x, [1,2,4])    ->    r = Reshape(x, [B,2,4])
//   y = Concat(first, r)             y = Concat(Expand(first, [B,1,1]), r)
//
// A batch of 1 has no place among the elements, so an optimizer may have put it anywhere or nowhere. It is
// moved to another axis when a node needs that. A larger one must stay where it is.
//
// The inputs keep their types meanwhile, so all shapes are those at the old size.
#pragma once

#include "optimizer/batch/batch.h"
#include "optimizer/batch/rows.h"
#include "optimizer/iteration.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace graft::batch {

using llm::AxisMap;
using llm::Label;
using llm::Role;

class Batcher {
public:
  Batcher(Model& model, const Batch& batch, PassContext& context);

  /// Fails at the first node that it cannot see through, and then leaves the model half changed.
  Result<OutputAxes> run();

private:
  /// How an operand is made to hold the batch on one of its axes.
  struct Placement {
    /// Negative if the operand first needs so many more leading axes.
    int64_t axis = 0;
    bool mayBroadcast = false;
    /// If it is not 1, the operand broadcasts along the axis, and each row must be repeated to this size.
    int64_t widening = 1;
  };
  /// A way for a node to pass the batch on.
  struct Route {
    Label label = 0;
    llvm::SmallVector<std::pair<size_t, Placement>, 3> operands;
    /// The number of operands that must change.
    int cost = 0;
    /// Whether the batch has the axis to itself.
    bool isAlone = false;
  };

  // batcher.cpp
  Status follow(Graph& graph);
  Status follow(Node& node);
  Status followShape(Node& node);
  Status followReshaping(Node& node);
  Value* targetOf(Node& node);
  Status followResize(Node& node);
  std::optional<int64_t> outputAxis(const Value& output) const;

  // routes.cpp
  Status followMap(Node& node, const AxisMap& map);
  std::optional<Route> routeAlong(const Node& node, const AxisMap& map, Label label) const;
  Status take(Node& node, const AxisMap& map, const Route& route);
  bool followWholeSlice(Node& node, const AxisMap& map);
  /// `value` with the batch where `placement` says. Null if it cannot be put there.
  Value* place(const Emitter& emit, Value& value, const Placement& placement);
  Value* firstRow(const Emitter& emit, Value& value, int64_t axis) const;

  // lookups.cpp
  bool looksUpInRows(const Node& node, const AxisMap& map) const;
  Status followLookup(Node& node, const AxisMap& map);
  Value* lookUpInRows(const Emitter& emit, const Node& node, Value* rows, Value& indices);

  // control_flow.cpp
  Status followIf(Node& node);
  Status followIteration(Node& node);
  Status enterBody(Node& node, const Iteration& loop);
  Status leaveBody(const Node& node, const Iteration& loop);
  Status placeOutput(Graph& graph, size_t position, int64_t axis);
  int64_t likelyAxis(const Value& value) const;

  std::optional<int64_t> axisOf(const Value* value) const;
  Dims shapeOf(const Value& value) const { return shapes_.facts(value).dims; }
  int64_t rankOf(const Value& value) const { return std::ssize(shapeOf(value)); }
  Emitter before(Node& node) { return {transaction_, node}; }
  /// The size of the batch when the model runs, as a list of one entry.
  Value* count(const Emitter& emit) const;
  Value* rowsOf(const Emitter& emit, Value& value) const;
  /// Puts `result`, which holds the batch on `axis`, in the place of the node's one result, unless it is
  /// null.
  Status replace(Node& node, Value* result, std::optional<int64_t> axis);
  static Status refuse(const Node& node, std::string_view reason);

  Graph& main_;
  const Batch& batch_;
  Shapes& shapes_;
  rewrite::Transaction transaction_;
  /// The first input with the batch.
  Value* source_ = nullptr;
  /// Of each value that holds the batch.
  llvm::DenseMap<const Value*, int64_t> axes_;
  /// The values of the original graph that depend on the rows, which a loop must know of its state
  /// beforehand.
  llvm::DenseSet<const Value*> dependents_;
};

/// The values that depend on the elements of `sources`.
llvm::DenseSet<const Value*> dependentsOf(std::vector<const Value*> sources);

Value* inputNamed(const Graph& graph, std::string_view name);

} // namespace graft::batch
