// What a resize knows of a graph, and the edits that it will make. Planning leaves the graph alone.
#pragma once

#include "graft/shapes.h"
#include "optimizer/accelerator/emitter.h"
#include "optimizer/accelerator/resize/axes.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>

namespace graft::llm::resize {

/// What a value is computed from. Later kinds prevail.
enum class Origin : uint8_t {
  /// Constants alone, so an exporter may have written a length into it.
  Baked,
  /// Also the shapes of tensors, so it adapts by itself.
  Measured,
  Data,
};

/// An input of a node.
using Operand = std::pair<Node*, size_t>;

class ResizePlan {
public:
  ResizePlan(Graph& graph, const Symbols& symbols);

  /// Of a value that is no constant. Empty without a rank.
  Axes axes(const Value& value);
  /// A constant has axes of its own at each use, since equal constants need not mean the same.
  Axes input(Node& node, size_t position);
  Axes output(const Node& node, size_t position = 0) { return axes(*node.output(position)); }
  const llvm::MapVector<Operand, Axes>& constants() const { return constants_; }

  Origin origin(const Value& value) const;
  /// Of an input or attribute; Baked if it is absent.
  Origin origin(const Node& node, std::string_view parameter) const;
  /// The integers of an input or attribute, if it is present and they are known.
  std::optional<Ints> list(const Node& node, std::string_view parameter) const;
  std::optional<Ints> list(const Value& value) const;

  /// `step` runs once the axes are solved.
  void later(std::function<Status()> step) { steps_.push_back(std::move(step)); }
  Status runSteps() const;
  /// Plans other integers for a parameter that list() knows.
  void setList(Node& node, std::string_view parameter, const Ints& numbers);
  void setList(Operand operand, const Ints& numbers);
  void setInput(Operand operand, Tensor tensor) { inputs_[operand] = std::move(tensor); }
  /// Makes the edits, and erases what they leave dead. Returns their number.
  size_t apply();

  Graph& graph;
  const Symbols& symbols;
  Shapes& shapes;
  AxisSolver solver;

private:
  Axes freshAxes(const Value& value);

  llvm::DenseMap<const Value*, Axes> axes_;
  llvm::MapVector<Operand, Axes> constants_;
  llvm::DenseMap<const Value*, Origin> origins_;
  std::vector<std::function<Status()>> steps_;
  llvm::MapVector<Operand, Tensor> inputs_;
  std::vector<std::pair<Node*, Attribute>> attributes_;
};

/// Tells the solver how a node ties its axes together. Through an unknown operator no axis may change.
void relateAxes(ResizePlan& plan, Node& node);

/// The axis that each label of a node's axis map stands for. None for a label that is on no tensor.
using LabelAxes = llvm::SmallVector<std::optional<Axis>, 12>;

/// For the operators that are given sizes: plans their edits, and relates the axes at the ends of their
/// windows. False if it cannot follow a window.
bool relateSizes(ResizePlan& plan, Node& node, const AxisMap& map, const LabelAxes& axes);
/// For Range and Tile, whose sizes are computed from their parameters. False for any other operator.
bool relateCounts(ResizePlan& plan, Node& node);

/// Plans the constants whose axes have a meaning, and follows the positions that some of them hold.
Status planConstants(ResizePlan& plan, const PassContext& context);

} // namespace graft::llm::resize
