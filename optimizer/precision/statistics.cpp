// Statistics and positions are both side computations, which start from a few operators and end where they
// meet the data:
//
//   y = x / Sqrt(ReduceMean(x * x) + 1e-6)         y = q * Cos(Cast(position) * frequencies)
#include "graft/shapes.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/marks.h"
#include "optimizer/precision/numerics.h"
#include "optimizer/precision/operators.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::precision {
namespace {

using enum Op;

/// A sum of so few terms is no more at risk than an Add.
constexpr int64_t shortSum = 64;

bool hasUser(const Node& node, FunctionRef<bool(const Node&)> holds) {
  if (!node.output()) return false;
  for (const Use& use : node.output()->uses())
    if (use.user() && holds(*use.user())) return true;
  return false;
}

bool isSummedSquare(const Unit& unit) {
  if (!unit.is(Pow) && !unit.is(Mul)) return false;
  const Node& node = *unit.node;
  const bool isSquare = node.is(Mul) ? node.input(0) == node.input(1)
                                     : node.input(1) && node.input(1)->constant() &&
                                           node.input(1)->constant()->toDoubles() == std::vector{2.0};
  return isSquare && hasUser(node, [](const Node& user) {
           return hasTrait(user.op(), Trait::Reduction) || hasTrait(user.op(), Trait::Movement) ||
                  llvm::is_contained({Add, AveragePool, GlobalAveragePool, Sub}, user.op());
         });
}

/// The mean in `x - mean(x)`.
bool isCenter(const Unit& unit) {
  return unit.is(ReduceMean) && hasUser(*unit.node, [&](const Node& user) {
           return user.is(Sub) && user.input(0) == unit.node->input(0);
         });
}

bool isLongSum(const Unit& unit, Shapes& shapes) {
  if (!isAnyOf(unit, {ReduceL1, ReduceSum}) || unit.results.empty()) return false;
  const auto countOf = [&](const Value* value) { return shapes.facts(*value).elementCount(); };
  const auto terms = floorDiv(countOf(unit.node->input(0)), countOf(unit.results[0])).asStatic();
  return !terms || *terms > shortSum;
}

/// It adds a tiny number, or clips at one, so that what follows can divide.
bool hasEpsilon(const Unit& unit, ElementType type) {
  return isAnyOf(unit, {Add, Clip, Max, Where}) && llvm::any_of(unit.operands, [&](const Operand& operand) {
           return operand.largest > 0 && operand.largest < leastNormalOf(type) &&
                  operand.constant()->elementCount() == 1;
         });
}

/// It sums squares or exponentials, and has no attribute that asks for more precision meanwhile.
bool hasInnerSum(const Unit& unit) {
  if (unit.is(GroupNormalization)) return !unit.node->schema()->attribute("stash_type");
  return isAnyOf(unit, {GlobalLpPool, InstanceNormalization, LRN, LpNormalization, LpPool,
                        MeanVarianceNormalization, ReduceLogSum, ReduceLogSumExp});
}

bool meetsData(const Unit& unit, const Marks& side) {
  return unit.kind == Unit::Kind::Computation && llvm::any_of(unit.operands, [&](const Operand& operand) {
           return !operand.constant() && !side.has(*operand.value);
         });
}

bool endsStatistic(const Unit& unit, const Marks& statistics) {
  if (!unit.is(Div)) return isBounded(unit) || meetsData(unit, statistics);
  // A sum over a count is still a statistic, and so is 1 over a statistic.
  return statistics.has(*unit.node->input(1)) && !unit.node->input(0)->constant();
}

bool isCount(const Unit& unit, Shapes& shapes) {
  if (!unit.is(Cast)) return unit.is(Range);
  const ElementType type = shapes.elementType(*unit.node->input(0));
  return isInteger(type) && bitWidth(type) > 8;
}

bool takesCoordinates(const Unit& unit) {
  return isAnyOf(unit, {AffineGrid, DeformConv, GridSample, MaxRoiPool, RoiAlign});
}

bool takesPositions(const Unit& unit) {
  if (unit.is(Cast)) return isInteger(static_cast<ElementType>(*unit.node->intAttribute("to")));
  if (isAnyOf(unit, {Resize, Upsample})) return unit.results.empty();
  return hasTrait(unit, Trait::Discontinuous) || isAnyOf(unit, {Cos, Mod, OneHot, Range, Sin, Tan}) ||
         takesCoordinates(unit);
}

} // namespace

void keepStatistics(Flow& flow, const Peaks& peaks) {
  Shapes& shapes = Shapes::of(flow.model);
  Marks statistics;
  for (Unit& unit : flow.units) {
    const bool isMeasured = !unit.results.empty() && peaks.lookup(*unit.results[0]);
    const bool mayOverflow = !isMeasured && (isAnyOf(unit, {Exp, ReduceProd}) || isLongSum(unit, shapes));
    const bool isSource = mayOverflow || isSummedSquare(unit) || isCenter(unit) ||
                          hasEpsilon(unit, flow.to) ||
                          isAnyOf(unit, {CumProd, CumSum, ReduceL2, ReduceSumSquare});
    if (isSource) statistics.addResultsOf(unit);
    if (isSource || hasInnerSum(unit)) unit.keep(Reason::Statistic);
  }
  untilStable(flow.units, [&](Unit& unit) {
    if (!statistics.hasOperandOf(unit) || isLayer(unit)) return false;
    unit.keep(Reason::Statistic);
    return !endsStatistic(unit, statistics) && statistics.addResultsOf(unit);
  });
}

void keepPositions(Flow& flow) {
  Shapes& shapes = Shapes::of(flow.model);
  const Marks activations = findActivations(flow);
  const Marks positions =
      findSourcesOf(flow, activations, [](const Unit& unit) { return takesPositions(unit); });
  const auto appliesMask = [](const Unit& unit) {
    return llvm::any_of(unit.operands, std::mem_fn(&Operand::isMask));
  };
  const Marks conditions = findSourcesOf(flow, activations, appliesMask);
  Marks counts;
  untilStable(flow.units, [&](Unit& unit) {
    const bool readsPosition = takesPositions(unit) && !activations.hasOperandOf(unit);
    if (readsPosition || positions.hasResultOf(unit) || takesCoordinates(unit)) unit.keep(Reason::Position);
    if (!counts.hasOperandOf(unit) && (!isCount(unit, shapes) || conditions.hasResultOf(unit))) return false;
    const bool isEnd = isLayer(unit) || meetsData(unit, counts);
    // A count may be too large for the new type though the mean is not.
    if (!isEnd || unit.is(Div)) unit.keep(Reason::Position);
    return !isEnd && !isBounded(unit) && counts.addResultsOf(unit);
  });
}

} // namespace graft::precision
