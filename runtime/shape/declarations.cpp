#include "runtime/shape/declarations.h"

#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

namespace graft {
namespace shape {
namespace {

/// Whether the declaration says more than is known of a dim that varies with the inputs, which a runtime
/// would believe: a number, or an input's name such as `past + 1` that the exporter took for a formula.
bool overstates(const DeclaredDim& declared, Dim dim) {
  if (dim.isStatic() || !dim.isResolved()) return false;
  if (declared.size) return true;
  DimPool& pool = poolOf(dim);
  return !isIdentifier(declared.name) && pool.hasSymbol(declared.name) && pool.symbol(declared.name) != dim;
}

bool overstates(const Type& declared, const Facts& facts) {
  if (!declared.shape || facts.rank() != declared.shape->size()) return false;
  for (size_t axis = 0; axis < facts.dims.size(); ++axis)
    if (overstates((*declared.shape)[axis], facts.dims[axis])) return true;
  return false;
}

bool repair(Value& value, Shapes& shapes, const PassContext& context) {
  if (!value.type()) return false;
  const Facts& facts = shapes.facts(value);
  const std::string reason = refutationOf(*value.type(), facts, shapes.tracker().solver().store());
  if (reason.empty() && (value.isGraphOutput() || !overstates(*value.type(), facts))) return false;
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

std::string declaredName(Dim dim) {
  return dim.isStatic() || dim.isUnknown() ? "" : poolOf(dim).distinctName(dim);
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
      target = {dim.asStatic(), declaredName(dim), target.denotation};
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
    // The inputs' names become symbols.
    for (const Value* input : model.graph().inputs())
      shapes.facts(*input);
    size_t repaired = 0;
    for (const Graph* graph : allGraphs(model))
      shape::forEachResult(*graph, [&](Value& value) { repaired += shape::repair(value, shapes, context); });
    return repaired;
  });
}

} // namespace graft
