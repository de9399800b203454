#include "optimizer/conversion.h"

#include "graft/edit.h"

#include <algorithm>

namespace graft::standard {
namespace {

void convert(Conversion conversion) {
  Node& old = *conversion.node;
  Graph& graph = old.graph();
  Node& node = graph.createNode(conversion.op, conversion.inputs, std::move(conversion.attributes),
                                conversion.outputCount);
  node.setName(old.name());
  node.notes = old.notes;
  for (size_t position = 0; position < conversion.outputCount; ++position)
    if (!old.output(position)) node.omitOutput(position);
  graph.insertBefore(&old, node);
  for (size_t position = 0; position < conversion.outputCount; ++position) {
    Value *previous = old.output(position), *output = node.output(position);
    if (!previous) continue;
    if (!previous->isGraphOutput()) output->takeName(*previous);
    if (previous->type()) output->setType(*previous->type());
    replaceAllUses(*previous, *output);
  }
  graph.erase(old);
}

std::vector<OpsetImport> withDefaultAt(std::span<const OpsetImport> imports, int64_t opset) {
  std::vector<OpsetImport> result(imports.begin(), imports.end());
  for (OpsetImport& each : result)
    if (each.domain.empty()) each.version = opset;
  return result;
}

} // namespace

void convertTo(Model& model, int64_t opset, std::vector<Conversion> conversions) {
  for (Function* function : model.functions())
    function->setOpsets(withDefaultAt(function->opsets(), opset));
  model.setOpsets(withDefaultAt(model.opsets(), opset));
  // Last first, so that no conversion holds an input that another has replaced.
  std::for_each(conversions.rbegin(), conversions.rend(),
                [](Conversion& conversion) { convert(std::move(conversion)); });
}

} // namespace graft::standard
