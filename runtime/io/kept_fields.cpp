#include "runtime/io/kept_fields.h"

#include "graft/traversal.h"
#include "runtime/io/fields.h"
#include "runtime/io/saved_names.h"

#include <algorithm>
#include <unordered_set>

namespace graft::io {
namespace {

using Names = std::unordered_set<std::string_view>;

/// A graph's own names, and those of the outer values that its nodes read.
Names namesIn(const Graph& graph) {
  Names names;
  forEachDefinition(graph, [&](const Value& value) { names.insert(value.name()); });
  for (const Node& node : graph.nodes())
    for (const Value* input : node.inputs())
      if (input) names.insert(input->name());
  return names;
}

bool annotationHolds(std::string_view annotation, const Names& names) {
  for (FieldReader field(annotation); field.next();) {
    if (field.tag() == fields::annotation::tensorName && !names.contains(field.bytes())) return false;
    if (field.tag() == fields::annotation::quantParameterTensorNames &&
        !names.contains(findField(field.bytes(), fields::entry::value)))
      return false;
  }
  return true;
}

bool isOperand(const Node& node, std::string_view name) {
  const auto hasName = [&](const Value* value) { return value && value->name() == name; };
  return std::ranges::any_of(node.inputs(), hasName) || std::ranges::any_of(node.outputs(), hasName);
}

bool isPristine(const Model& model) {
  const Origin* origin = model.extension<Origin>();
  return origin && origin->isPristine(model);
}

using NewNames = std::map<std::string_view, std::string_view>;

/// Copies `message`, with new names in the field that `path` leads to.
void copyRenaming(FieldWriter& out, std::string_view message, std::span<const Tag> path,
                  const NewNames& names) {
  for (FieldReader field(message); field.next();) {
    if (field.tag() != path.front())
      out.fields(field.whole());
    else if (path.size() > 1)
      out.message(field.tag(), [&] { copyRenaming(out, field.bytes(), path.subspan(1), names); });
    else
      out.string(field.tag(), names.contains(field.bytes()) ? names.at(field.bytes()) : field.bytes());
  }
}

void renameAt(Notes& notes, std::initializer_list<Tag> path, const NewNames& names) {
  if (notes->otherFields.empty()) return;
  FieldWriter out;
  copyRenaming(out, notes->otherFields, path, names);
  notes = Notes({notes->docString, notes->metadata, std::string(out.bytes())});
}

} // namespace

void renameInKeptFields(Model& model, const FormerNames& former) {
  Graph& graph = model.graph();
  NewNames names;
  for (const auto& [value, name] : former)
    if (&value->graph() == &graph) names[name] = value->name();
  constexpr Tag annotation = fields::graph::quantizationAnnotation;
  renameAt(graph.notes, {annotation, fields::annotation::tensorName}, names);
  renameAt(graph.notes, {annotation, fields::annotation::quantParameterTensorNames, fields::entry::value},
           names);
  walk(graph, [&](Node& node) {
    names.clear();
    for (const auto operands : {node.inputs(), node.outputs()})
      for (const Value* operand : operands)
        if (former.contains(operand)) names[former.at(operand)] = operand->name();
    if (!names.empty())
      renameAt(
          node.notes,
          {fields::node::deviceConfigurations, fields::device::shardingSpec, fields::sharding::tensorName},
          names);
  });
}

bool isFunctionBody(const Graph& graph) { return graph.function() && !graph.parent(); }

const Notes& notesOf(const Graph& graph) {
  return isFunctionBody(graph) ? graph.function()->notes : graph.notes;
}

Tag valueInfoTagOf(const Graph& graph) {
  return isFunctionBody(graph) ? fields::function::valueInfo : fields::graph::valueInfo;
}

bool isInInterface(const Value& value) {
  if (value.isGraphInput()) return true;
  if (!value.isGraphOutput()) return false;
  for (const Use& use : value.uses())
    if (use.isGraphOutput() && &use.graph() == &value.graph()) return true;
  return false;
}

KeptFields keptFieldsOf(const Graph& graph) {
  const std::string& all = notesOf(graph)->otherFields;
  if (all.empty() || isPristine(graph.model())) return {all};
  KeptFields kept;
  std::optional<Names> names;
  for (FieldReader field(all); field.next();) {
    if (field.tag() == valueInfoTagOf(graph)) continue;
    if (!isFunctionBody(graph) && field.tag() == fields::graph::quantizationAnnotation) {
      if (!names) names = namesIn(graph);
      if (!annotationHolds(field.bytes(), *names)) {
        ++kept.droppedCount;
        continue;
      }
    }
    kept.fields += field.whole();
  }
  return kept;
}

KeptFields keptFieldsOf(const Node& node) {
  const std::string& all = node.notes->otherFields;
  if (all.empty() || isPristine(node.graph().model())) return {all};
  FieldWriter out;
  size_t droppedCount = 0;
  for (FieldReader field(all); field.next();) {
    if (field.tag() != fields::node::deviceConfigurations) {
      out.fields(field.whole());
      continue;
    }
    out.message(field.tag(), [&] {
      for (FieldReader part(field.bytes()); part.next();) {
        if (part.tag() != fields::device::shardingSpec ||
            isOperand(node, findField(part.bytes(), fields::sharding::tensorName)))
          out.fields(part.whole());
        else
          ++droppedCount;
      }
    });
  }
  return {std::string(out.bytes()), droppedCount};
}

std::pair<const Type*, const Notes*> outputDeclarationOf(const Graph& graph, const Value& output,
                                                         const Origin* origin) {
  if (const auto* declared = origin ? origin->outputDeclaration(graph, output) : nullptr)
    return {declared->type ? &*declared->type : nullptr, &declared->notes};
  return {output.type(), &output.notes};
}

} // namespace graft::io
