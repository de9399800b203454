#include "runtime/io/saved_names.h"

#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringSet.h>

namespace graft::io {
namespace {

/// Looks names up as a reader would, and finds the values that stand in the way.
class ClashFinder {
public:
  void visit(const Graph& graph) {
    const size_t outerCount = defined_.size();
    for (const Value* input : graph.inputs())
      define(*input);
    for (const Value* initializer : graph.initializers())
      if (!initializer->isGraphInput()) define(*initializer);
    for (const Node& node : graph.nodes())
      visit(node);
    for (const Value* output : graph.outputs())
      use(*output);
    for (; defined_.size() > outerCount; defined_.pop_back())
      if (auto& holders = visible_[defined_.back()->name()];
          !holders.empty() && holders.back() == defined_.back())
        holders.pop_back();
  }

  const std::vector<const Value*>& clashes() const { return clashes_; }

private:
  void visit(const Node& node) {
    for (const Value* input : node.inputs())
      if (input) use(*input);
    if (node.hasSubgraphs())
      for (const Graph* subgraph : node.subgraphs())
        visit(*subgraph);
    for (const Value* output : node.outputs())
      if (output) define(*output);
  }

  /// ONNX lets inputs and initializers hide an outer name, but not the outputs of nodes.
  void define(const Value& value) {
    auto& holders = visible_[value.name()];
    if (!holders.empty() && value.producer() && value.graph().parent()) return clashes_.push_back(&value);
    holders.push_back(&value);
    defined_.push_back(&value);
  }

  void use(const Value& value) {
    auto& holders = visible_[value.name()];
    if (!llvm::is_contained(holders, &value)) return;
    while (holders.back() != &value && holders.back()->graph().parent())
      clashes_.push_back(holders.pop_back_val());
  }

  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<const Value*, 1>> visible_;
  std::vector<const Value*> defined_, clashes_;
};

} // namespace

void forEachDefinition(const Graph& graph, FunctionRef<void(const Value&)> visit) {
  for (const Value* input : graph.inputs())
    visit(*input);
  for (const Value* initializer : graph.initializers())
    if (!initializer->isGraphInput()) visit(*initializer);
  for (const Node& node : graph.nodes())
    for (const Value* output : node.outputs())
      if (output) visit(*output);
}

SavedNames::SavedNames(const Model& model) {
  ClashFinder finder;
  if (model.graph().mayHoldSubgraphs()) finder.visit(model.graph());
  for (const Function* function : model.functions())
    if (function->body().mayHoldSubgraphs()) finder.visit(function->body());
  if (finder.clashes().empty()) return;

  llvm::StringSet<> taken;
  for (const Graph* graph : allGraphs(model))
    forEachDefinition(*graph, [&](const Value& value) { taken.insert(value.name()); });
  size_t suffix = 0;
  for (const Value* value : finder.clashes()) {
    std::string& name = renamed_[value];
    do
      name = concat(value->name(), '_', ++suffix);
    while (!taken.insert(name).second);
  }
}

} // namespace graft::io
