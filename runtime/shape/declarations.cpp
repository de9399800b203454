#include "runtime/shape/declarations.h"

#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

namespace graft {
namespace shape {
namespace {

/// Whether a number is declared for a dim that varies with the inputs. A runtime would take it at its word.
bool fixesVaryingDim(const Type& declared, const Facts& facts) {
  if (!declared.shape || facts.rank() != declared.shape->size()) return false;
  for (size_t axis = 0; axis < facts.dims.size(); ++axis)
    if ((*declared.shape)[axis].size && !facts.dims[axis].isStatic() && facts.dims[axis].isResolved())
      return true;
  return false;
}

bool repair(Value& value, Shapes& shapes, const PassContext& context) {
  if (!value.type()) return false;
  const Facts& facts = shapes.facts(value);
  const std::string reason = refutationOf(*value.type(), facts, shapes.tracker().solver().store());
  if (reason.empty() && (value.isGraphOutput() || !fixesVaryingDim(*value.type(), facts))) return false;
  if (!reason.empty()) {
    const Diagnostic warning = refutationWarning(value, reason);
    context.warn(warning.place, warning.message);
  }
  value.setType(declare(facts, nullptr, [](Dim, const DeclaredDim&) { return DeclaredDim(); }));
  return true;
}

} // namespace

std::string refutationOf(const Type& declared, const Facts& facts, FactStore& store) {
  return contradiction(store.declared(declared, {}), facts);
}

Diagnostic refutationWarning(const Value& value, const std::string& reason) {
  return {Severity::Warning, value.producer()->place(),
          concat("replacing the declared type ", value.type()->str(), " of ", quote(value.name()),
                 ", which contradicts the graph: ", reason)};
}

std::optional<Type> declare(const Facts& facts, const Type* declared, DeclareOpenDim declareOpenDim) {
  if (facts.kind == Type::Kind::Unspecified) return declared ? std::optional(*declared) : std::nullopt;
  Type type = declared && declared->kind == facts.kind ? *declared : Type{.kind = facts.kind};
  if (isKnown(facts.elementType)) type.elementType = facts.elementType;
  if (facts.contained) {
    const std::optional<Type> contained = declare(*facts.contained, type.contained.get(), declareOpenDim);
    if (contained) type.contained = std::make_shared<const Type>(*contained);
  }
  if (facts.hasRank && (!type.shape || type.shape->size() != facts.dims.size()))
    type.shape.emplace(facts.dims.size());
  for (size_t axis = 0; axis < facts.dims.size(); ++axis) {
    const Dim dim = facts.dims[axis];
    DeclaredDim& target = (*type.shape)[axis];
    if (dim.isResolved())
      target = {dim.asStatic(), dim.isStatic() ? "" : dim.str(), target.denotation};
    else
      target = declareOpenDim(dim, target);
  }
  const bool isWhole = type.isTensor() ? type.elementType != ElementType::Undefined
                                       : type.contained || (type.kind != Type::Kind::Sequence &&
                                                            type.kind != Type::Kind::Optional);
  return isWhole ? std::optional(std::move(type)) : std::nullopt;
}

void forEachResult(const Graph& graph, FunctionRef<void(Value&)> visit) {
  for (const Node& node : graph.nodes())
    for (Value* output : node.outputs())
      if (output) visit(*output);
}

} // namespace shape

PassPtr createRepairValueInfoPass() {
  const PassInfo info{.name = "repair-value-info",
                      .summary = "Replaces declared types that the graph does not bear out.",
                      .idempotent = true};
  return makePass(info, [](Model& model, PassContext& context) {
    Shapes& shapes = Shapes::of(model);
    size_t repaired = 0;
    for (const Graph* graph : allGraphs(model))
      shape::forEachResult(*graph, [&](Value& value) { repaired += shape::repair(value, shapes, context); });
    return repaired;
  });
}

} // namespace graft
