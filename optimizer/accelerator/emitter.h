// Making and reading nodes in the terms of the latest opset, whatever the model's is.
#pragma once

#include "runtime/ops/axis_map.h"
#include "runtime/rewrite/transaction.h"

namespace graft::llm {

using ops::AxisMap;
using ops::Label;
using ops::Labels;
using ops::Role;
using Ints = std::vector<int64_t>;
using Values = std::vector<Value*>;

/// Inserts nodes at one place. A node that is not legal there, or that is given a null operand, is not made:
/// its result is null, so a failure need only be checked at the end of a series.
class Emitter {
public:
  /// A parameter by its name in the latest opset. Numbers and lists may stand for inputs.
  struct Parameter : rewrite::NamedArgument {
    template <class T>
    Parameter(std::string_view name, T value) : NamedArgument{name, {std::move(value)}} {}
  };
  using Parameters = std::initializer_list<Parameter>;

  /// A null `position` is the end of the graph.
  Emitter(rewrite::Transaction& transaction, Graph& graph, Node* position)
      : transaction_(transaction), graph_(graph), position_(position) {}
  Emitter(rewrite::Transaction& transaction, Node& position)
      : Emitter(transaction, position.graph(), &position) {}

  /// The result of a new node. Over constants it is a constant, which takes their encodings.
  Value* build(Op op, Parameters parameters) const;
  Value* constant(const Ints& list) const { return &graph_.constant(Tensor::list(list)); }
  Value* slice(Value* data, int64_t axis, int64_t begin, int64_t end) const;
  Value* transpose(Value* data, const Ints& permutation) const;
  Value* concat(const Values& parts, int64_t axis) const;
  /// A list of the sizes of axes `begin` to `end`.
  Value* sizes(Value* data, int64_t begin, int64_t end) const;
  /// `list` with the list `entry` in place of its entry at `position`.
  Value* withEntry(Value* list, int64_t position, Value* entry) const;

  /// The outputs of a copy of `node` that reads `inputs`, or none.
  Values copy(const Node& node, const Values& inputs, std::vector<Attribute> changed = {}) const;
  /// The same, with some parameters changed.
  Values vary(const Node& node, Parameters changed) const;

private:
  Values insert(Op op, std::span<const rewrite::NamedArgument> arguments, size_t outputCount) const;

  rewrite::Transaction& transaction_;
  Graph& graph_;
  Node* position_;
};

/// Makes the new value `result` the graph's output at `position`. It need not equal the old one, whose name
/// it takes in the main graph. Its type is declared as inferred.
void changeOutput(Graph& graph, size_t position, Value& result);

/// Erases the nodes from this id on that nothing uses.
void eraseUnusedSince(Graph& graph, size_t firstNodeId);

/// Whether the node only reorders the axes of its input, or gives it another shape.
bool changesLayout(const Node& node);

/// A parameter or its default, if it is a known list of integers.
std::optional<Ints> intsOf(const Node& node, std::string_view parameter);
/// The same with each entry counted from the front of `rank` axes.
std::optional<Ints> axesOf(const Node& node, std::string_view parameter, size_t rank);
/// The attribute `axis`, likewise.
std::optional<int64_t> axisOf(const Node& node, size_t rank);

} // namespace graft::llm
