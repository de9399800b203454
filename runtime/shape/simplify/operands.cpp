#include "runtime/shape/simplify/operands.h"

#include "runtime/ir/numbers.h"
#include "runtime/shape/contents.h"
#include "runtime/shape/slice_range.h"

#include <llvm/ADT/Sequence.h>

namespace graft::shape {
namespace {

using Targets = OperandForms::Targets;

/// Whether a -1 on this axis would be inferred afresh as one of the input's dims, where the result has
/// another. A second run would then see other shapes, and find more to do.
bool wouldRenameDim(const Facts& data, const Facts& result, size_t axis) {
  if (!data.hasRank || proveEqual(data.elementCount(), result.elementCount()) == Truth::True) return false;
  Dim others = 1;
  for (size_t other = 0; other < result.dims.size(); ++other)
    if (other != axis) others = others * result.dims[other];
  return llvm::any_of(data.dims,
                      [&](Dim dim) { return proveEqual(others * dim, data.elementCount()) == Truth::True; });
}

/// They are meant without `allowzero`, so 0 copies the input's dim.
Targets reshapeTargets(const Facts& data, Dims given, const Facts& result, uint64_t positiveSymbols) {
  const auto isPositiveHere = [&](Dim dim) {
    return isPositive(dim, positiveSymbols | result.positiveSymbols);
  };
  DimVector explicitTarget;
  for (size_t axis = 0; axis < result.dims.size(); ++axis) {
    const Dim dim = result.dims[axis];
    const bool isCopy = axis < data.dims.size() && proveEqual(dim, data.dims[axis]) == Truth::True;
    if (isCopy && !dim.isStatic())
      explicitTarget.push_back(0);
    else
      explicitTarget.push_back(isCopy || isPositiveHere(dim) ? dim : Dim::unknown());
  }
  Targets targets{explicitTarget};
  // A -1 has no answer where another dim is 0.
  const size_t mayBeZero = result.dims.size() - llvm::count_if(result.dims, isPositiveHere);
  for (size_t axis = 0; axis < result.dims.size(); ++axis) {
    const bool isGiven = axis < given.size() && given[axis] == -1;
    if (mayBeZero != (isPositiveHere(result.dims[axis]) ? 0 : 1)) continue;
    if (!isGiven && wouldRenameDim(data, result, axis)) continue;
    targets.emplace_back(explicitTarget)[axis] = -1;
    // A -1 is best left where it is, since it goes on proving that.
    if (isGiven) std::swap(targets.front(), targets.back());
  }
  llvm::erase_if(targets, [](Dims target) { return std::ranges::any_of(target, &Dim::isUnknown); });
  return targets;
}

Targets expandTargets(const Facts& data, const Facts& result) {
  if (!data.hasRank || data.dims.size() > result.dims.size()) return {};
  const size_t added = result.dims.size() - data.dims.size();
  DimVector needed = copyOf(result.dims);
  for (size_t axis = added; axis < needed.size(); ++axis)
    if (!needed[axis].isStatic() && proveEqual(needed[axis], data.dims[axis - added]) == Truth::True)
      needed[axis] = 1;
  DimVector shortest = needed;
  while (added == 0 && shortest.size() > 1 &&
         (shortest[0] == 1 || shortest[0] == data.dims[needed.size() - shortest.size()]))
    shortest.erase(shortest.begin());
  return {needed, shortest, copyOf(result.dims)};
}

bool takeTheSame(const SliceRange& a, const SliceRange& b) {
  return proveEqual(a.count, b.count) == Truth::True && proveEqual(a.first, b.first) == Truth::True;
}

void simplifyBounds(const Inference& call, Dim size, Dim& start, Dim& end, int64_t step) {
  if (step > 0 && !end.isStatic() && call.isPositive(end - size + 1)) end = highest;
  const SliceRange original = sliceRange(call, size, start, end, step);
  const auto tryNumbers = [&](Dim& bound, Dim extreme) {
    const Dim given = bound;
    if (given.isStatic()) return;
    for (const Dim number : {extreme, given - size}) {
      bound = number;
      if (number.isStatic() && takeTheSame(original, sliceRange(call, size, start, end, step))) return;
    }
    bound = given;
  };
  tryNumbers(start, step > 0 ? 0 : -1);
  tryNumbers(end, step > 0 ? highest : lowest);
}

} // namespace

OperandForms::OperandForms(const Graph& graph, Solver& solver) : solver_(solver) {
  for (const Value* output : graph.outputs())
    positiveSymbols_ |= solver.require(*output).positiveSymbols;
}

Targets OperandForms::targets(const Node& node) const {
  if (!(node.is(Op::Reshape) || node.is(Op::Expand)) || !node.input(0) || !node.input(1) || !node.output())
    return {};
  const Facts& data = solver_.require(*node.input(0));
  const Facts& result = solver_.require(*node.output());
  if (!result.hasRank || node.hasReferenceAttribute()) return {};
  const Facts* given = node.is(Op::Reshape) ? &solver_.require(*node.input(1)) : nullptr;
  return remembered(targets_, {&data, given, &result}, [&] {
    return given ? reshapeTargets(data, given->elements, result, positiveSymbols_)
                 : expandTargets(data, result);
  });
}

void setTarget(Node& node, Value& target) {
  node.setInput(1, &target);
  if (node.intAttribute("allowzero").value_or(0) != 0) node.removeAttribute("allowzero");
}

std::optional<OperandForms::Bounds> OperandForms::bounds(const Node& slice) const {
  Inference call(solver_, slice);
  call.assumePositive(positiveSymbols_);
  const std::optional<DimVector> starts = call.list(1), ends = call.list(2);
  if (!starts || !ends || starts->size() != ends->size()) return std::nullopt;
  const size_t count = starts->size();
  const auto axes = call.has(3) ? call.staticList("axes")
                                : llvm::to_vector<6>(llvm::seq<int64_t>(static_cast<int64_t>(count)));
  const auto steps = call.has(4) ? call.staticList("steps") : Ints(count, 1);
  if (!axes || !steps || axes->size() != count || steps->size() != count || llvm::is_contained(*steps, 0))
    return std::nullopt;
  Bounds bounds{*starts, *ends};
  for (size_t i = 0; i < count; ++i)
    simplifyBounds(call, call.dim(0, (*axes)[i]), bounds.starts[i], bounds.ends[i], (*steps)[i]);
  return bounds;
}

Tensor tensorOf(const Facts& facts) {
  Ints dims, numbers;
  for (const Dim dim : facts.dims)
    dims.push_back(dim.value());
  if (facts.elements.empty()) return {facts.elementType, dims, Bytes()};
  for (const Dim element : facts.elements)
    numbers.push_back(element.value());
  return tensorOfLiterals(facts.elementType, dims, std::span<const int64_t>(numbers));
}

const Facts& listOf(FactStore& store, Dims elements) {
  return store.tensor(ElementType::Int64, DimVector{std::ssize(elements)}, elements);
}

} // namespace graft::shape
