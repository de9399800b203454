#include "runtime/shape/simplify/plan.h"

#include "runtime/schema/traits.h"
#include "runtime/shape/simplify/operands.h"

namespace graft::shape {
namespace {

/// How many places that hold one dim are remembered.
constexpr size_t maxCandidates = 16;
constexpr int maxEffort = 400;

constexpr int shapeRangeOpset = 15, axesInputOpset = 13, integerMinOpset = 12;

struct Operation {
  Op op = Op::Unknown;
  Dim a, b;
};

/// The last operation in computing a symbolic dim.
Operation lastOperation(Dim dim) {
  DimPool& pool = poolOf(dim);
  const Term& term = termsOf(dim).back();
  const Dim last = pool.dimOf(term);
  if (dim != last && term.coefficient < 0) return {Op::Sub, dim - last, -last};
  if (dim.offset() != 0) return {Op::Add, dim - dim.offset(), dim.offset()};
  if (dim != last) return {Op::Add, dim - last, last};
  if (term.coefficient != 1) return {Op::Mul, floorDiv(dim, term.coefficient), term.coefficient};

  const Atom& atom = *term.factors().back();
  if (!term.loneFactor()) return {Op::Mul, floorDiv(dim, pool.dimOf(atom)), pool.dimOf(atom)};
  if (atom.operands.size() != 2) return {};
  const Dim a = atom.operands[0], b = atom.operands[1];
  // Div rounds toward zero, and must not meet a 0 that the model never divided by.
  if (atom.kind == Atom::Kind::FloorDiv && isNonNegative(a) && b.lowerBound() > 0) return {Op::Div, a, b};
  if (atom.kind == Atom::Kind::Min) return {Op::Min, a, b};
  if (atom.kind == Atom::Kind::Max) return {Op::Max, a, b};
  return {};
}

/// Empty unless the step gives an int64 list.
Dims listedElements(const ShapePlan::Step& step) {
  const bool isList =
      step.result && step.result->rank() == 1 && step.result->elementType == ElementType::Int64;
  return isList ? step.result->elements : Dims();
}

} // namespace

size_t ShapePlan::readingCost(const Value& tensor) {
  if (!tensor.producer()) return 0;
  if (tensor.useCount() > maxCandidates) return 1;
  for (const Use& use : tensor.uses())
    if (!use.user() || !hasTrait(use.user()->op(), Trait::ShapeReader)) return 1;
  return nodeCost;
}

void ShapePlan::addSource(Value& tensor, const Facts& facts) {
  for (const Dim dim : facts.dims) {
    if (dim.isStatic()) continue;
    auto& known = sources_[dim.sum()];
    const auto isAsGood = [&](const Source& source) {
      return std::ranges::equal(source.dims, facts.dims) &&
             readingCost(*source.tensor) <= readingCost(tensor);
    };
    if (known.size() < maxCandidates && llvm::none_of(known, isAsGood))
      known.push_back({&tensor, facts.dims});
  }
}

ShapePlan::StepId ShapePlan::add(Step step, size_t cost) {
  const auto id = static_cast<StepId>(steps_.size());
  step.totalCost = this->cost() + cost;
  if (step.result && !existing(*step.result)) stepGiving_[step.result] = id;
  for (const Dim element : listedElements(step))
    if (auto& lists = listsHolding_[element.sum()]; lists.size() < maxCandidates) lists.push_back(id);
  steps_.push_back(std::move(step));
  return id;
}

void ShapePlan::truncate(size_t stepCount) {
  for (; steps_.size() > stepCount; steps_.pop_back())
    for (const Dim element : listedElements(steps_.back()))
      llvm::erase(listsHolding_[element.sum()], steps_.size() - 1);
}

ShapePlan::StepId ShapePlan::addExisting(Value& value, const Facts* result) {
  return add({result, &value}, 0);
}

ShapePlan::StepId ShapePlan::addNode(Op op, const Facts& result, std::span<const StepId> operands,
                                     std::vector<Attribute> attributes) {
  const size_t extra = hasTrait(op, Trait::ShapeReader) && !steps_[operands[0]].result
                           ? readingCost(*steps_[operands[0]].value)
                           : 0;
  return add({&result, nullptr, op, {operands.begin(), operands.end()}, std::move(attributes)},
             nodeCost + extra);
}

const Facts& ShapePlan::factsOf(Dims elements, bool isScalar) {
  return isScalar ? store_.tensor(ElementType::Int64, Dims(), elements) : listOf(store_, elements);
}

std::optional<ShapePlan::StepId> ShapePlan::existing(const Facts& result) const {
  const auto found = stepGiving_.find(&result);
  const bool isThere =
      found != stepGiving_.end() && found->second < steps_.size() && steps_[found->second].result == &result;
  return isThere ? std::optional(found->second) : std::nullopt;
}

std::optional<ShapePlan::StepId> ShapePlan::find(const Facts& result) {
  if (const std::optional<StepId> step = existing(result)) return step;
  return areStatic(result.elements) ? std::optional(add({&result}, 0)) : std::nullopt;
}

std::optional<ShapePlan::StepId> ShapePlan::cheapest(std::initializer_list<Option> options) {
  const size_t stepCount = steps_.size(), floor = cost() + nodeCost;
  std::vector<Step> bestSteps;
  std::optional<StepId> best;
  size_t bestCost = SIZE_MAX;
  for (const Option& option : options) {
    const std::optional<StepId> step = option();
    if (step && cost() <= floor) return step;
    if (step && cost() < bestCost) {
      best = step;
      bestCost = cost();
      bestSteps.assign(steps_.begin() + static_cast<ptrdiff_t>(stepCount), steps_.end());
    }
    truncate(stepCount);
  }
  for (Step& step : bestSteps) {
    const size_t ownCost = step.totalCost - cost();
    add(std::move(step), ownCost);
  }
  return best;
}

std::optional<ShapePlan::StepId> ShapePlan::synthesize(const Facts& result) {
  if (const std::optional<StepId> step = find(result)) return step;
  if (depth_ == 0) effort_ = 0;
  if (result.elementType != ElementType::Int64 || result.dims.size() > 1 || ++effort_ > maxEffort)
    return std::nullopt;
  ++depth_;
  const std::optional<StepId> step =
      cheapest({[&] { return fromRun(result, false); }, [&] { return fromList(result); },
                [&] { return fromPieces(result); }, [&] { return fromArithmetic(result); },
                [&] { return fromWholeShape(result); }, [&] { return fromOtherRank(result); },
                [&] { return fromRun(result, true); }});
  --depth_;
  return step;
}

ShapePlan::Run ShapePlan::longestRun(Dims elements, bool readsInnerResults) const {
  const auto symbolic = std::ranges::find_if_not(elements, &Dim::isStatic);
  const auto candidates = symbolic == elements.end() ? sources_.end() : sources_.find(symbolic->sum());
  Run best;
  if (candidates == sources_.end()) return best;
  for (const Source& source : candidates->second) {
    if (source.tensor->producer() && !readsInnerResults) continue;
    for (size_t start = 0; start < source.dims.size(); ++start) {
      const size_t length =
          std::ranges::mismatch(elements, source.dims.subspan(start)).in1 - elements.begin();
      const bool isReadable = opset_ >= shapeRangeOpset || length == source.dims.size();
      const bool isBetter =
          length > best.length || (best.source && length == best.length &&
                                   readingCost(*source.tensor) < readingCost(*best.source->tensor));
      if (isReadable && isBetter) best = {&source, start, length};
    }
  }
  return best;
}

ShapePlan::StepId ShapePlan::readShape(const Source& source, size_t start, size_t length) {
  const Facts& result = listOf(store_, source.dims.subspan(start, length));
  if (const std::optional<StepId> step = find(result)) return *step;
  std::vector<Attribute> attributes;
  if (start != 0) attributes.emplace_back("start", static_cast<int64_t>(start));
  if (start + length != source.dims.size())
    attributes.emplace_back("end", static_cast<int64_t>(start + length));
  return addNode(Op::Shape, result, {{addExisting(*source.tensor, nullptr)}}, std::move(attributes));
}

std::optional<ShapePlan::StepId> ShapePlan::fromRun(const Facts& result, bool readsInnerResults) {
  const Run run = longestRun(result.elements, readsInnerResults);
  if (result.dims.empty() || run.length != result.elements.size()) return std::nullopt;
  return readShape(*run.source, run.start, run.length);
}

std::optional<ShapePlan::StepId> ShapePlan::gatherFrom(StepId list, const Facts& result) {
  const Facts* held = steps_[list].result;
  if (held == &result) return list;
  DimVector indices;
  for (const Dim element : result.elements) {
    const auto found = llvm::find(held->elements, element);
    if (found == held->elements.end()) return std::nullopt;
    indices.push_back(found - held->elements.begin());
  }
  return addNode(Op::Gather, result, {{list, constant(indices, result.dims.empty())}});
}

std::optional<ShapePlan::StepId> ShapePlan::fromList(const Facts& result) {
  for (const StepId list :
       listsHolding_.lookup(std::ranges::find_if_not(result.elements, &Dim::isStatic)->sum()))
    if (const std::optional<StepId> step = gatherFrom(list, result)) return step;
  return std::nullopt;
}

std::optional<ShapePlan::StepId> ShapePlan::fromWholeShape(const Facts& result) {
  const auto candidates = sources_.lookup(std::ranges::find_if_not(result.elements, &Dim::isStatic)->sum());
  const Source* best = nullptr;
  for (const Source& source : candidates)
    if (llvm::all_of(result.elements,
                     [&](Dim element) { return llvm::is_contained(source.dims, element); }) &&
        (!best || readingCost(*source.tensor) < readingCost(*best->tensor)))
      best = &source;
  return best ? gatherFrom(readShape(*best, 0, best->dims.size()), result) : std::nullopt;
}

std::optional<ShapePlan::StepId> ShapePlan::fromOtherRank(const Facts& result) {
  // A list that holds the scalar is fromList()'s.
  const auto scalar =
      result.elements.size() == 1 && result.rank() == 1 ? find(factsOf(result.elements, true)) : std::nullopt;
  if (!scalar) return std::nullopt;
  if (opset_ < axesInputOpset)
    return addNode(Op::Unsqueeze, result, {{*scalar}}, {Attribute("axes", std::vector<int64_t>{0})});
  return addNode(Op::Unsqueeze, result, {{*scalar, constant({{Dim(0)}})}});
}

/// How many of the first elements make one operand of a Concat.
size_t ShapePlan::pieceLength(Dims elements) {
  const size_t numbers = std::ranges::find_if_not(elements, &Dim::isStatic) - elements.begin();
  if (numbers != 0) return numbers;
  const size_t symbols = std::ranges::find_if(elements, &Dim::isStatic) - elements.begin();
  for (size_t length = elements.size(); length > 0; --length)
    if (find(listOf(store_, elements.first(length)))) {
      // Pieces that are all at hand cost nothing, and one more Shape reads several that are not.
      const bool restIsAtHand = length >= symbols || find(listOf(store_, elements.subspan(length, 1)));
      return restIsAtHand ? length : std::max(length, std::min(longestRun(elements, false).length, symbols));
    }
  // Before Shape could read a range, one Gather did.
  const auto isWhole = [&](const Source& source) {
    return llvm::all_of(elements.first(symbols),
                        [&](Dim element) { return llvm::is_contained(source.dims, element); });
  };
  const size_t run = std::min(longestRun(elements, true).length, symbols);
  return opset_ < shapeRangeOpset && llvm::any_of(sources_.lookup(elements[0].sum()), isWhole)
             ? symbols
             : std::max<size_t>(run, 1);
}

std::optional<ShapePlan::StepId> ShapePlan::fromPieces(const Facts& result) {
  if (result.elements.size() < 2) return std::nullopt;
  llvm::SmallVector<StepId> pieces;
  for (Dims rest = result.elements; !rest.empty();) {
    const size_t length = std::min(pieceLength(rest), result.elements.size() - 1);
    const std::optional<StepId> piece = synthesize(listOf(store_, rest.first(length)));
    if (!piece) return std::nullopt;
    pieces.push_back(*piece);
    rest = rest.subspan(length);
  }
  return addNode(Op::Concat, result, pieces, {Attribute("axis", int64_t{0})});
}

std::optional<ShapePlan::StepId> ShapePlan::fromArithmetic(const Facts& result) {
  if (result.elements.size() != 1) return std::nullopt;
  const auto [op, a, b] = lastOperation(result.elements[0]);
  if (op == Op::Unknown || a.isUnknown() || b.isUnknown() ||
      ((op == Op::Min || op == Op::Max) && opset_ < integerMinOpset))
    return std::nullopt;
  const bool isScalar = result.dims.empty();
  // A scalar broadcasts against a list, so one operand of a list may be either.
  const auto scalarOf = [&](Dim dim) {
    return dim.isStatic() ? std::nullopt : find(factsOf({&dim, 1}, true));
  };
  const std::optional<StepId> scalarA = b.isStatic() || !scalarOf(b) ? scalarOf(a) : std::nullopt;
  const std::optional<StepId> left = scalarA ? scalarA : single(a, isScalar);
  const std::optional<StepId> scalarB = scalarA ? std::nullopt : scalarOf(b);
  const std::optional<StepId> right = scalarB ? scalarB : left ? single(b, isScalar) : std::nullopt;
  return left && right ? std::optional(addNode(op, result, {{*left, *right}})) : std::nullopt;
}

} // namespace graft::shape
