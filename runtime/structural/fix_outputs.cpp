// Makes each output of each graph the result of a node of that graph, and no other output's. Where it is an
// input, an initializer, an outer value or a repeat, an Identity goes between. The output keeps its name only
// if it was an initializer, since in the other cases something else needs that name.
#include "graft/builder.h"
#include "graft/traversal.h"
#include "runtime/ir/side_table.h"
#include "runtime/structural/structural.h"

namespace graft::passes {
namespace {

/// Identity came to take sequences in opset 14, and optionals in 16.
bool identityAccepts(const Value& value, int64_t opset) {
  switch (value.type() ? value.type()->kind : Type::Kind::Tensor) {
  case Type::Kind::Unspecified:
  case Type::Kind::Tensor: return !value.sparseInitializer();
  case Type::Kind::Sequence: return opset >= 14;
  case Type::Kind::Optional: return opset >= 16;
  default: return false;
  }
}

void separateOutput(Graph& graph, size_t position, bool takesName) {
  Value& source = *graph.outputs()[position];
  const std::string_view name = source.name();
  Value& copy = *Builder::atEnd(graph).value(Op::Identity, {&source});
  copy.setName(takesName ? name : graph.model().uniqueName(name));
  if (takesName) source.setName(graph.model().uniqueName(name));
  if (source.type()) copy.setType(*source.type());
  copy.notes = source.notes;
  graph.setOutput(position, copy);
  graph.model().markDerived(copy, source);
}

} // namespace

size_t fixOutputs(Model& model) {
  const int64_t modelOpset = model.graph().opset() != 0 ? model.graph().opset() : latestOpset;
  ValueTable<uint8_t> isListed;
  size_t changes = 0;
  for (Graph* graph : allGraphs(model))
    for (size_t position = 0; position < graph->outputs().size(); ++position) {
      const Value& output = *graph->outputs()[position];
      const bool isFirstListing = &output.graph() == graph && !std::exchange(isListed[output], true);
      if (isFirstListing && output.producer()) continue;
      if (!identityAccepts(output, graph->opset() != 0 ? graph->opset() : modelOpset)) continue;
      graph->importOpset("", modelOpset);
      separateOutput(*graph, position, isFirstListing && !output.isGraphInput());
      ++changes;
    }
  return changes;
}

} // namespace graft::passes
