#include "optimizer/ir_version.h"

#include "graft/traversal.h"
#include "runtime/schema/history.h"

#include <algorithm>

namespace graft::standard {
namespace {

/// Element types are numbered in the order in which they came.
int64_t versionOf(ElementType type) {
  using enum ElementType;
  constexpr std::pair<ElementType, int64_t> firstTypes[] = {{Float6E2M3, 14}, {UInt2, 13}, {Float8E8M0, 12},
                                                            {Float4E2M1, 11}, {UInt4, 10}, {Float8E4M3FN, 9}};
  for (const auto& [first, version] : firstTypes)
    if (type >= first) return version;
  return 4;
}

int64_t versionOf(const Type& type) {
  const bool isRecent = type.kind == Type::Kind::Optional || type.kind == Type::Kind::SparseTensor;
  return std::max({versionOf(type.elementType), type.contained ? versionOf(*type.contained) : 0,
                   int64_t{isRecent ? 8 : 0}});
}

int64_t versionOf(const Value* value) {
  if (!value) return 0;
  const Tensor* tensor = value->initializer();
  return std::max({value->type() ? versionOf(*value->type()) : 0,
                   tensor ? versionOf(tensor->elementType()) : 0,
                   int64_t{value->sparseInitializer() ? 6 : 0}});
}

int64_t versionOf(const Function& function) {
  if (!function.name().overload.empty()) return 10;
  for (const Node& node : function.body().nodes())
    if (std::ranges::any_of(node.outputs(), [](const Value* value) { return value && value->type(); }))
      return 10;
  const auto hasDefault = [](const Attribute& each) { return each.kind() != AttributeKind::Undefined; };
  return std::ranges::any_of(function.parameters, hasDefault) ? 9 : 8;
}

int64_t versionOf(const OpsetImport& import) {
  if (import.domain.empty()) return leastIrVersionFor(import.version);
  if (import.domain == "ai.onnx.ml")
    return import.version <= 1 ? 3 : import.version == 2 ? 6 : import.version + 5;
  return import.domain.starts_with("ai.onnx.") ? 7 : 0;
}

} // namespace

int64_t leastIrVersionOf(const Model& model) {
  int64_t least = model.trainingInfo.empty() ? 4 : 7;
  const auto include = [&](const auto& items) {
    for (const auto& item : items)
      least = std::max(least, versionOf(item));
  };
  include(model.opsets());
  for (const Function* function : model.functions())
    least = std::max(least, versionOf(*function));
  for (const Graph* graph : allGraphs(model)) {
    include(graph->inputs());
    include(graph->initializers());
    for (const Node& node : graph->nodes())
      include(node.outputs());
  }
  return least;
}

} // namespace graft::standard
