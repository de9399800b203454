// Removes the doc strings and metadata of functions, graphs, nodes, attributes, values and tensors. Programs
// read the model's own, so those go only on request.
#include "graft/traversal.h"
#include "runtime/pass/values.h"
#include "runtime/structural/structural.h"

namespace graft::passes {
namespace {

bool hasRemarks(const Notes& notes) { return !notes->docString.empty() || !notes->metadata.empty(); }

Notes withoutRemarks(const Notes& notes) {
  return notes->otherFields.empty() ? Notes() : Notes({.otherFields = notes->otherFields});
}

bool clear(Notes& notes) {
  if (!hasRemarks(notes)) return false;
  notes = withoutRemarks(notes);
  return true;
}

bool clear(Attribute& attribute) {
  const Tensor* tensor = attribute.get<Tensor>();
  const bool tensorHasRemarks = tensor && hasRemarks(tensor->notes());
  if (tensorHasRemarks) attribute.payload = tensor->withNotes(withoutRemarks(tensor->notes()));
  return clear(attribute.notes) || tensorHasRemarks;
}

size_t clear(Value& value) {
  const Tensor* tensor = value.initializer();
  const bool tensorHasRemarks = tensor && hasRemarks(tensor->notes());
  if (tensorHasRemarks)
    value.graph().setInitializer(value, tensor->withNotes(withoutRemarks(tensor->notes())));
  return clear(value.notes) + tensorHasRemarks;
}

size_t clear(Node& node) {
  size_t changes = clear(node.notes);
  for (size_t i = 0; i < node.attributes().size(); ++i)
    if (Attribute attribute = node.attributes()[i]; clear(attribute)) {
      node.setAttribute(std::move(attribute));
      ++changes;
    }
  return changes;
}

} // namespace

size_t clearMetadata(Model& model, bool ofModelToo) {
  size_t changes = ofModelToo && clear(model.notes);
  for (Function* function : model.functions()) {
    changes += clear(function->notes);
    for (Attribute& parameter : function->parameters)
      changes += clear(parameter);
  }
  for (Graph* graph : allGraphs(model)) {
    changes += clear(graph->notes);
    forEachValue(*graph, [&](Value& value) { changes += clear(value); });
    for (Node& node : graph->nodes())
      changes += clear(node);
  }
  return changes;
}

} // namespace graft::passes
