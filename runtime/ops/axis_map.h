// How the axes of a node's results come from those of its operands.
//
// As in an Einsum's equation, each axis has a label, and axes with one label run together. The label's role
// says how:
//
//   MatMul     [b, i, k], [b, k, j] -> [b, i, j]      k is Reduced, and the others are Shared
//   Softmax    [n, c]               -> [n, c]         c is Mixed
//   Gather     [v, d], [n]          -> [n, d]         v is Indexed
//   Concat     [a, d], [b, d]       -> [c, d]         c is Joined, with a window on each of a and b
#pragma once

#include "runtime/shape/node_facts.h"

namespace graft::ops {

using Label = int;
using Labels = llvm::SmallVector<Label, 5>;

enum class Role : uint8_t {
  /// Index i of the results reads only index i of the operands. Cutting the axis in each operand that has it
  /// gives that cut of each result. If no operand has it, the results repeat along it.
  Shared,
  /// The same for whole groups of indices, such as heads. Each tensor says into how many groups it divides
  /// the
  /// axis, and group g of n reads group g*m/n of an operand that has m.
  Grouped,
  /// The axis keeps its size, but an index reads others too, or depends on its own position.
  Mixed,
  /// The results lack this axis, and read all of it.
  Reduced,
  /// The values of another operand say which indices are read or written.
  Indexed,
  /// The label stands on a run of the operand's axes and on a run of the result's, which hold the same
  /// elements
  /// in the same order.
  Regrouped,
  /// The axis is at one end of a window.
  Windowed,
  /// The same, and the axes at the other ends of its windows make it up, end to end.
  Joined,
  /// An axis of the results that comes from no operand's, such as the 1 that `keepdims` leaves.
  Added,
  /// The operator depends on the size of this axis in a way that the map does not describe.
  Fixed,
};

struct AxisMap {
  struct Tensor {
    Labels labels;
    /// So many leading axes of an operand may have size 1, and are then repeated.
    size_t broadcastRank = 0;
    /// Of its Grouped axis, and the attribute that states this number, if any does.
    int64_t groups = 0;
    std::string_view groupsAttribute;

    /// The first axis with this label.
    std::optional<size_t> axisOf(Label label) const;
  };

  /// For i below `count`, index `first + i` of the result's axis reads `extent` indices of the operand's,
  /// from `offset + i * stride` on. Any of these may be Dim::unknown().
  struct Window {
    Label result, operand;
    Dim count, first = 0, offset = 0, stride = 1, extent = 1;
  };

  /// Nothing for an input that is omitted, or is a parameter such as a list of axes. A sequence has the axes
  /// of its items.
  llvm::SmallVector<std::optional<Tensor>, 3> inputs;
  llvm::SmallVector<std::optional<Tensor>, 1> outputs;
  /// By label.
  llvm::SmallVector<Role, 12> roles;
  llvm::SmallVector<Window, 0> windows;

  /// The input whose values pick from the Indexed axes.
  size_t indicesInput = 1;

  /// The parameter that gives the sizes of the result's last axes: Reshape's `shape`. For a Shared axis it
  /// gives the size if no operand does, and may otherwise be 1.
  std::string_view sizesParameter;

  /// The axes of the first input that the operator is told to work along, and the parameter that names them.
  shape::Ints namedAxes;
  std::string_view axesParameter;
  /// Whether the operator treats all other axes alike. They can then be reordered or regrouped in all
  /// operands and results at once.
  bool takesAnyLayout = false;

  const Labels& result(size_t output = 0) const { return outputs[output]->labels; }
  /// Of an operator with that trait: for each axis of the result, the axis of the input that it is.
  std::vector<int64_t> permutation() const;
  /// The axis of the first input that holds the same indices as `axis` of a result: a Shared one, or one that
  /// is taken whole by a window or a regrouping. `from` and `to` are the shapes of the two.
  std::optional<size_t> sourceOf(size_t axis, Dims from, Dims to, size_t output = 0) const;
};

/// Nothing if the operator's record has no map, or a rank or a parameter that it needs is not known.
std::optional<AxisMap> axisMapOf(const Node& node, Shapes& shapes);
/// The same from what the caller knows, or supposes, of the inputs.
std::optional<AxisMap> axisMapOf(const Node& node, shape::FactsOfInput factsOf);

} // namespace graft::ops
