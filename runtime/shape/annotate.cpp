// Inference of a whole model, written into its declared types.
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/shape/declarations.h"
#include "runtime/shape/equalities.h"
#include "runtime/shape/solver.h"
#include "runtime/shape/value_info.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringSet.h>

namespace graft {
namespace shape {
namespace {

class Annotator {
public:
  Annotator(Model& model, const InferenceOptions& options)
      : model_(model), options_(options), solver_(model) {
    solver_.options.declaredFacts = [this](const Value& value) {
      return isTrusted(value) ? &solver_.store().declared(*value.type(), {}) : nullptr;
    };
    // A function's body has other shapes in each call.
    graphs_ = allGraphs(model);
    std::erase_if(graphs_, [](const Graph* graph) { return graph->function(); });
  }

  size_t run() {
    for (const Value* input : model_.graph().inputs())
      solver_.require(*input);
    for (const Graph* graph : graphs_)
      for (const Node& node : graph->nodes())
        infer(node);
    forEachResult([&](const Value& value) { takeDeclaredNames(value); });
    forEachResult([&](const Value& value) { numberSymbols(factsOf(value)); });
    for (const Graph* graph : graphs_)
      for (const Node& node : graph->nodes())
        annotate(node);
    return changes_;
  }

private:
  void forEachResult(FunctionRef<void(Value&)> visit) const {
    for (const Graph* graph : graphs_)
      shape::forEachResult(*graph, visit);
  }

  bool isTrusted(const Value& value) const {
    return value.type() && (options_.useValueInfo || (value.isGraphOutput() && !value.graph().parent()));
  }

  void infer(const Node& node) {
    // The node that holds a body has been through it already, and its symbols are to stay.
    std::vector<Equality> demanded;
    const Verdict verdict = solver_.evaluate(node, Update::Refine, &demanded);
    if (verdict.isContradiction())
      warn({Severity::Warning, node.place(), "it fails whenever it runs: " + verdict.reason});
    for (const auto& [a, b] : demanded)
      equalities_.add(node.graph(), a, b);
    if (options_.onEvent && !demanded.empty()) demands_[&node] = std::move(demanded);
  }

  const Facts& factsOf(const Value& value) {
    Facts facts = solver_.require(value);
    DimVector dims, elements;
    for (const Dim dim : facts.dims)
      dims.push_back(equalities_.apply(value.graph(), dim));
    for (const Dim element : facts.elements)
      elements.push_back(equalities_.apply(value.graph(), element));
    facts.dims = dims;
    facts.elements = elements;
    return solver_.store().intern(facts);
  }

  /// Whether the name says something of an input's dims, which a declaration may not.
  bool refersToInputs(const std::string& name) {
    DimPool& pool = solver_.store().pool;
    bool refers = pool.hasSymbol(name);
    parseDim(name, [&](std::string_view part) {
      refers |= pool.hasSymbol(part);
      return Dim::unknown();
    });
    return refers;
  }

  void takeDeclaredNames(const Value& value) {
    if (!value.type() || !value.type()->shape) return;
    const Facts& facts = factsOf(value);
    const DeclaredShape& declared = *value.type()->shape;
    if (facts.hasRank && !isTrusted(value)) return;
    for (size_t axis = 0; axis < declared.size(); ++axis) {
      const std::string& name = declared[axis].name;
      const Atom* symbol = facts.rank() == declared.size() ? symbolOf(facts.dims[axis]) : nullptr;
      if (name.empty() || name == "?") continue;
      takenNames_.insert(name);
      if (symbol && !symbol->isResolved && !named_.contains(symbol) && !refersToInputs(name) &&
          givenNames_.insert(name).second) {
        solver_.store().pool.rename(*symbol, name);
        named_.insert(symbol);
      }
    }
  }

  /// Numbers the remaining symbols in the order in which they appear.
  void numberSymbols(Dim dim) {
    if (dim.isResolved()) return;
    DimPool& pool = solver_.store().pool;
    substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
      if (atom.kind != Atom::Kind::Symbol || atom.isResolved || !numbered_.insert(&atom).second ||
          named_.contains(&atom))
        return std::nullopt;
      std::string name;
      do
        name = concat("unk", nextNumber_++);
      while (takenNames_.contains(name) || pool.hasSymbol(name));
      pool.rename(atom, name);
      return std::nullopt;
    });
  }

  void numberSymbols(const Facts& facts) {
    for (const Dims list : {facts.dims, facts.elements})
      for (const Dim dim : list)
        numberSymbols(dim);
    if (facts.contained) numberSymbols(*facts.contained);
  }

  void annotate(const Node& node) {
    for (const auto& [a, b] : demands_.lookup(&node))
      report(ShapeEvent::Kind::Equality, node, nullptr, [&] { return concat(show(a), " == ", show(b)); });
    for (Value* output : node.outputs()) {
      if (!output) continue;
      const Facts& facts = factsOf(*output);
      redeclare(*output, facts);
      if (!facts.elements.empty() && facts.contents() && !node.is(Op::Constant))
        report(ShapeEvent::Kind::Compute, node, output, [&] { return toString(facts.elements); });
      for (const Dim dim : solver_.require(*output).dims)
        if (const Atom* symbol = symbolOf(dim);
            symbol && !symbol->bound.isUnknown() && bounded_.insert(symbol).second)
          report(ShapeEvent::Kind::Bound, node, output,
                 [&] { return concat(show(dim), " <= ", show(symbol->bound)); });
    }
  }

  std::string show(Dim dim) {
    numberSymbols(dim);
    return dim.str();
  }

  void redeclare(Value& value, const Facts& facts) {
    const Type* declared = value.type();
    const std::string reason = declared ? refutationOf(*declared, facts, solver_.store()) : "";
    if (!reason.empty()) warn(refutationWarning(value, reason));
    std::optional<Type> type =
        declare(facts, reason.empty() ? declared : nullptr, [&](Dim dim, const DeclaredDim& old) {
          if (isTrusted(value) && (old.size || !old.name.empty())) return old;
          return DeclaredDim{.name = declaredName(dim), .denotation = old.denotation};
        });
    if (declared ? type && *type == *declared : !type) return;
    report(declared ? ShapeEvent::Kind::Replace : ShapeEvent::Kind::Add, *value.producer(), &value,
           [&] { return concat(declared ? declared->str() + " -> " : "", type ? type->str() : "?"); });
    value.setType(std::move(type));
    ++changes_;
  }

  void report(ShapeEvent::Kind kind, const Node& node, const Value* value,
              FunctionRef<std::string()> detail) const {
    if (!options_.onEvent) return;
    const std::string_view label = node.name().empty() && node.output() ? node.output()->name() : node.name();
    options_.onEvent({kind, std::string(label), node.operatorName().str(), node.graph().place(),
                      std::string(value ? value->name() : ""), detail()});
  }

  void warn(const Diagnostic& warning) const {
    if (options_.onWarning) options_.onWarning(warning);
  }

  Model& model_;
  const InferenceOptions& options_;
  Solver solver_;
  std::vector<Graph*> graphs_;
  Equalities equalities_;
  llvm::DenseMap<const Node*, std::vector<Equality>> demands_;
  llvm::DenseSet<const Atom*> named_, numbered_, bounded_;
  /// The names in declarations that may stay, and those of them that a symbol has taken.
  llvm::StringSet<> takenNames_, givenNames_;
  size_t nextNumber_ = 0;
  size_t changes_ = 0;
};

} // namespace
} // namespace shape

std::string_view nameOf(ShapeEvent::Kind kind) {
  constexpr std::string_view names[] = {"add", "replace", "compute", "equality", "bound"};
  return names[static_cast<size_t>(kind)];
}

size_t inferShapes(Model& model, const InferenceOptions& options) {
  return shape::Annotator(model, options).run();
}

PassPtr createInferShapesPass() {
  const PassInfo info{.name = "infer-shapes",
                      .summary = "Declares the inferred type and shape of every result.",
                      .idempotent = true};
  return makePass(info, [](Model& model, PassContext& context) {
    const auto warn = [&](const Diagnostic& warning) { context.warn(warning.place, warning.message); };
    return inferShapes(model, {.useValueInfo = shape::usesValueInfo(model), .onWarning = warn});
  });
}

} // namespace graft
