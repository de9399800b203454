#include "runtime/match/subgraphs.h"

#include "graft/shapes.h"
#include "runtime/shape/load_failures.h"
#include "runtime/support/text.h"

namespace graft::match {
namespace {

using Values = std::vector<Value*>;

Graph* existingGraph(Datum datum) {
  Graph* const* graph = datum.is(Datum::Kind::Opaque) ? datum.opaque()->get<Graph*>() : nullptr;
  return graph ? *graph : nullptr;
}

std::nullopt_t refuseCount(Attempt& attempt, size_t inputs, size_t given) {
  attempt.transaction().refuse(concat("the graph has ", counted(inputs, "input"), ", but is given ", given),
                               rewrite::Refusal::Kind::Contradiction);
  return std::nullopt;
}

/// Nothing unless each is a value, or numbers that its type can hold.
std::optional<Values> valuesOf(Attempt& attempt, Datum operands, std::span<const ElementType> types) {
  if (!operands.is(Datum::Kind::List)) return std::nullopt;
  Values values;
  for (const Datum operand : operands.items()) {
    const ElementType type = values.size() < types.size() ? types[values.size()] : ElementType::Undefined;
    if (!values.emplace_back(valueOf(attempt, operand, type))) return std::nullopt;
  }
  return values;
}

std::optional<Values> call(Attempt& attempt, const GraphClosure& closure, std::span<Value* const> inputs,
                           std::span<const ElementType> resultTypes) {
  const size_t singles = closure.inputCount - (closure.run < 0 ? 0 : 1);
  if (closure.run < 0 ? inputs.size() != singles : inputs.size() < singles)
    return refuseCount(attempt, singles, inputs.size());
  llvm::SmallVector<Datum> arguments(inputs.begin(), inputs.end());
  if (closure.run >= 0) {
    const size_t length = inputs.size() - singles;
    auto* const first = arguments.begin() + closure.run;
    arguments.insert(arguments.erase(first, first + length),
                     attempt.listOf(inputs.subspan(closure.run, length)));
  }
  return valuesOf(attempt, closure.body(attempt, closure, Datums(arguments)), resultTypes);
}

std::optional<Values> inlineExisting(Attempt& attempt, const Graph& graph, Datum operands) {
  if (operands.items().size() != graph.inputs().size())
    return refuseCount(attempt, graph.inputs().size(), operands.items().size());
  Values inputs;
  for (auto [input, operand] : llvm::zip(graph.inputs(), operands.items())) {
    // A Loop's counter and condition may be declared as lists of one.
    const Type* declared = input->type();
    const bool isList = operand.isNumber() && declared && declared->shape && declared->shape->size() == 1;
    const Datum contents = isList ? Datum(std::span(&operand, 1)) : operand;
    if (!inputs.emplace_back(valueOf(attempt, contents, attempt.facts(*input).elementType)))
      return std::nullopt;
  }
  return attempt.transaction().inlineGraph(graph, inputs);
}

} // namespace

bool isGraph(Datum datum) { return datum.is(Datum::Kind::Closure) || existingGraph(datum); }

rewrite::GraphArgument graphArgument(Attempt& attempt, const Named& graph) {
  if (Graph* existing = existingGraph(graph.datum)) return {graph.name, existing};
  const GraphClosure& closure = graph.datum.closure();
  const auto build = [&](std::span<Value* const> inputs, std::span<const ElementType> resultTypes) {
    return call(attempt, closure, inputs, resultTypes);
  };
  return {graph.name, nullptr, build, closure.inputCount};
}

Datum firstOutputs(Attempt& attempt, std::span<Value* const> outputs, std::optional<size_t> count) {
  if (count <= outputs.size()) return attempt.listOf(outputs.first(count.value_or(outputs.size())));
  attempt.transaction().refuse(
      concat("the new node has ", counted(outputs.size(), "output"), ", not ", *count),
      rewrite::Refusal::Kind::Contradiction);
  attempt.noteRefusal();
  return Datum::unknown();
}

Datum Match::graph(const GraphClosure& closure) {
  Attempt& attempt = Attempt::of(*this);
  GraphClosure kept = closure;
  kept.captures = Datums(attempt.copy<Datum>(closure.captures));
  return Datum(attempt.copy<GraphClosure>({&kept, 1}).data());
}

Datum Match::graphInputs(Datum graph) {
  const Graph* existing = existingGraph(graph);
  return existing ? Attempt::of(*this).listOf(existing->inputs()) : Datum::unknown();
}

Datum Match::graphResults(Datum graph) {
  Attempt& attempt = Attempt::of(*this);
  attempt.readAnything();
  const Graph& existing = *existingGraph(graph);
  return attempt.makeList(existing.outputs().size(), [&](size_t index) {
    Value* result = existing.outputs()[index];
    while (&result->graph() == &existing && result->producer() && result->producer()->is(Op::Identity)) {
      attempt.claims.push_back({result->producer(), Claim::Role::Shared});
      result = result->producer()->input(0);
    }
    return Datum(result);
  });
}

Datum builtin::cannotFail(Match& match, Datums operands) {
  Attempt::of(match).readAnything();
  const Graph* graph = existingGraph(operands[0]);
  return graph && shape::cannotFail(*graph) ? Datum(true) : Datum::unknown();
}

Datum builtin::inlineGraph(Match& match, Datums operands) {
  Attempt& attempt = Attempt::of(match);
  if (!isGraph(operands[0]) || !operands[1].is(Datum::Kind::List)) return Datum::unknown();
  std::optional<Values> results;
  if (const Graph* existing = existingGraph(operands[0]))
    results = inlineExisting(attempt, *existing, operands[1]);
  else if (const std::optional<Values> inputs = valuesOf(attempt, operands[1], {}))
    results = call(attempt, operands[0].closure(), *inputs, {});
  if (results) return attempt.listOf(*results);
  if (attempt.transaction().refusal().kind != rewrite::Refusal::Kind::None) attempt.noteRefusal();
  return Datum::unknown();
}

} // namespace graft::match
