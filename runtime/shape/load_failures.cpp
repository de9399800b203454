#include "runtime/shape/load_failures.h"

#include "graft/shapes.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <array>

namespace graft::shape {

static bool isDivisor(const Use& use) {
  return use.user() && (use.user()->is(Op::Div) || use.user()->is(Op::Mod)) && use.index() == 1;
}

bool holdsIntegerZero(const Tensor& tensor) {
  const auto elements = tensor.toInts();
  return elements && std::find(elements->begin(), elements->end(), 0) != elements->end();
}

static bool isPositive(const Tensor& tensor) {
  const auto elements = tensor.toInts();
  return elements && std::ranges::all_of(*elements, [](int64_t element) { return element > 0; });
}

/// With static shapes that fit, what is left to go wrong is an index, an integer divisor or a string.
static bool cannotFail(const Node& node, Shapes& shapes) {
  using enum Trait;
  const auto isPlain = [&](const Value* value) {
    return !value || (shapes.facts(*value).staticShape() && isKnown(shapes.elementType(*value)) &&
                      shapes.elementType(*value) != ElementType::String);
  };
  if (!node.schema() || hasTrait(node.op(), Random) || node.is(Op::Dropout) ||
      !std::ranges::all_of(node.inputs(), isPlain) || !std::ranges::all_of(node.outputs(), isPlain))
    return false;
  if (node.is(Op::If))
    return shapes.facts(*node.input(0)).elementCount() == 1 &&
           std::ranges::all_of(node.subgraphs(), [](const Graph* branch) { return cannotFail(*branch); });
  if (node.hasSubgraphs() || shapes.infer(node).isContradiction()) return false;
  const auto isFixedOrFloat = [&](const Value* input) {
    return !input || input->constant() || isFloat(shapes.elementType(*input));
  };
  if (node.is(Op::Div) || node.is(Op::Mod))
    return isFloat(shapes.elementType(*node.input(1))) ||
           (node.input(1)->constant() && isPositive(*node.input(1)->constant()));
  const auto has = [&](Trait trait) { return hasTrait(node.op(), trait); };
  if (has(Unary) || has(Broadcasting) || node.is(Op::Concat) || node.is(Op::Constant)) return true;
  const bool takesNoIndices =
      std::ranges::any_of(
          std::array{Reduction, Normalization, SlidingWindow, Contraction, Permutation, Reshaping}, has) ||
      node.is(Op::Slice) || node.is(Op::Split) || node.is(Op::Expand);
  return takesNoIndices && std::ranges::all_of(node.inputs().subspan(1), isFixedOrFloat);
}

bool cannotFail(const Graph& subgraph) {
  Shapes& shapes = Shapes::of(subgraph.model());
  for (const Node& node : subgraph.nodes())
    if (!cannotFail(node, shapes)) return false;
  return true;
}

bool LoadFailures::wouldExpose(const Value& value, const Tensor& contents) {
  // Shapes, axes and bounds are what a runtime's shape inference reads.
  const bool mayDecideShapes =
      contents.rank() <= 1 && contents.elementCount() <= 2 * int64_t{maxInferredRank};
  bool divides = false;
  for (const Use& use : value.uses()) {
    divides = divides || isDivisor(use);
    if (mayDecideShapes && use.graph().parent() && alwaysFails(use.graph())) return true;
  }
  return divides && holdsIntegerZero(contents);
}

bool LoadFailures::alwaysFails(const Graph& subgraph) {
  const auto [entry, isNew] = alwaysFails_.try_emplace(&subgraph, false);
  if (isNew) {
    Shapes& shapes = Shapes::of(subgraph.model());
    for (const Node& node : subgraph.nodes())
      entry->second = entry->second || (!node.hasSubgraphs() && shapes.infer(node).isContradiction());
  }
  return entry->second;
}

} // namespace graft::shape
