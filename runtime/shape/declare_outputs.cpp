// Exporters invent a name for each size that they cannot work out. With the input x: float[batch,3,224,224],
//
//   y: float[Addy_dim_0,Addy_dim_1,384]   becomes   y: float[batch,257,384]
#include "runtime/shape/declare_outputs.h"

#include "graft/pipeline.h"
#include "runtime/shape/declarations.h"
#include "runtime/shape/tracker.h"

namespace graft::shape {
namespace {

/// What the name stands for, if it is a formula over the inputs' names.
std::optional<Dim> formulaIn(const std::string& name, DimPool& pool) {
  bool areKnown = true;
  const std::optional<Dim> formula = parseDim(name, [&](std::string_view part) {
    areKnown &= pool.hasSymbol(part);
    return areKnown ? pool.symbol(part) : Dim::unknown();
  });
  return areKnown ? formula : std::nullopt;
}

bool isPolynomial(Dim dim) {
  return llvm::all_of(termsOf(dim), [](const Term& term) {
    return llvm::all_of(term.factors(), [](const Atom* atom) { return atom->kind == Atom::Kind::Symbol; });
  });
}

} // namespace

OutputRefiner::OutputRefiner(Model& model) : shapes_(Shapes::of(model)) {
  // The inputs' names become symbols.
  for (const Value* input : model.graph().inputs())
    shapes_.facts(*input);
}

bool OutputRefiner::saysMore(Dim inferred, const DeclaredDim& declared) const {
  if (!inferred.isResolved() || declared.size >= 0) return false;
  if (inferred.isStatic()) return true;
  if (poolOf(inferred).hasSymbol(declared.name)) return false;
  // A formula with `min` or `//` may differ from the exporter's only at sizes that the model is not meant
  // for.
  const std::optional<Dim> formula = formulaIn(declared.name, poolOf(inferred));
  return !formula || (isPolynomial(inferred) && *formula != inferred);
}

std::optional<Type> OutputRefiner::refinedType(const Value& output) const {
  const Facts& facts = shapes_.facts(output);
  const Type* declared = output.type();
  if (output.isGraphInput() || !facts.isTensor() || !facts.hasRank || !isKnown(facts.elementType))
    return std::nullopt;
  Type type = declared && declared->isTensor() ? *declared : Type::tensor(facts.elementType);
  if (!type.shape || type.shape->size() != facts.dims.size()) type.shape.emplace(facts.dims.size());
  for (const auto [dim, inferred] : llvm::zip(*type.shape, facts.dims))
    if (saysMore(inferred, dim)) dim = {inferred.asStatic(), declaredName(inferred), dim.denotation};
  return declared && type == *declared ? std::nullopt : std::optional(std::move(type));
}

PassPtr createDeclareOutputsPass() {
  const PassInfo info{.name = "declare-outputs",
                      .summary = "Declares the outputs with their inferred shapes, where those say more.",
                      .idempotent = true};
  return makePass(info, [](Model& model, PassContext&) {
    const OutputRefiner refiner(model);
    size_t changes = 0;
    for (Value* output : model.graph().outputs()) {
      std::optional<Type> type = refiner.refinedType(*output);
      if (!type) continue;
      output->setType(std::move(type));
      ++changes;
    }
    return changes;
  });
}

} // namespace graft::shape
