// Follows numbers that are very large or very small. Data that nothing is known of counts as being about 1.
#include "optimizer/precision/clamping.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/marks.h"
#include "optimizer/precision/numerics.h"
#include "optimizer/precision/operators.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::precision {
namespace {

/// How far other inputs may take a value beyond its peak, and the data beyond 1.
constexpr double peakMargin = 2, estimateMargin = 16;

bool multiplies(const Unit& unit) { return isProduct(unit) || isAnyOf(unit, {Op::Mul, Op::Div}); }

/// An input that is held to so wide a bound is expected to go beyond it.
bool boundsInput(const Unit& unit) {
  if (!isAnyOf(unit, {Op::Clip, Op::Max, Op::Min}) || !unit.node->input(0)->isGraphInput()) return false;
  return llvm::any_of(unit.operands, [](const Operand& operand) { return operand.largest >= mildestMask; });
}

class Ranges {
public:
  Ranges(Flow& flow, const Peaks& peaks)
      : flow_(flow), peaks_(peaks), largest_(largestOf(flow.to)), leastNormal_(leastNormalOf(flow.to)) {}

  std::vector<Value*> run() {
    untilStable(flow_.units, [&](const Unit& unit) { return findExtremes(unit); });
    untilStable(llvm::reverse(flow_.units), [&](const Unit& unit) { return findNeededTinyValues(unit); });
    for (Unit& unit : flow_.units)
      keepIfExtreme(unit);
    return large_;
  }

private:
  /// The size of an operand, if it is known to matter.
  std::optional<double> sizeOf(const Unit& unit, const Operand& operand) const {
    if (!operand.constant()) return extremes_.lookup(*operand.value);
    const bool isIgnored = operand.isMask || (operand.largest > largest_ && isFarBound(unit, operand));
    return isIgnored ? std::nullopt : std::optional(operand.largest);
  }

  /// The size of the results, if an operand may make it extreme.
  std::optional<double> estimate(const Unit& unit) const {
    const auto isCause = [&](const Operand& operand) {
      return sizeOf(unit, operand) && (!operand.constant() || multiplies(unit) || operand.largest > largest_);
    };
    if (isBounded(unit) || llvm::none_of(unit.operands, isCause)) return std::nullopt;
    llvm::SmallVector<double> sizes;
    for (const Operand& operand : unit.operands)
      sizes.push_back(sizeOf(unit, operand).value_or(1));
    if (unit.is(Op::Sqrt)) return std::sqrt(sizes[0]);
    if (unit.is(Op::Reciprocal)) return 1 / sizes[0];
    if (multiplies(unit) && sizes.size() >= 2) {
      sizes[0] = unit.is(Op::Div) ? sizes[0] / sizes[1] : sizes[0] * sizes[1];
      sizes[1] = 0;
    }
    return *llvm::max_element(sizes);
  }

  bool note(Value& value, std::optional<double> estimate) {
    const std::optional<double> peak = peaks_.lookup(value), size = peak ? peak : estimate;
    if (!size || *size == 0 || extremes_.lookup(value)) return false;
    const bool isLarge = *size > largest_ / (peak ? peakMargin : estimateMargin);
    if (!isLarge && !(*size < leastNormal_ / (peak ? 1 : estimateMargin))) return false;
    extremes_[value] = size;
    if (isLarge) large_.push_back(&value);
    return true;
  }

  bool findExtremes(const Unit& unit) {
    // An input of the model is no unit's result.
    for (const Operand& operand : unit.operands)
      note(*operand.value, std::nullopt);
    const std::optional<double> size = estimate(unit);
    return llvm::count_if(unit.results, [&](Value* result) { return note(*result, size); }) != 0;
  }

  bool isTiny(const Value& value) const { return extremes_.lookup(value).value_or(1) < 1; }

  /// Whether the unit would suffer if its tiny operands became 0. One that adds them to larger numbers would
  /// not.
  bool needsTinyOperands(const Unit& unit) const {
    if (!unit.results.empty() && isTiny(*unit.results[0])) return needed_.hasResultOf(unit);
    return !isAnyOf(unit, {Op::Add, Op::Sub, Op::Sum}) && !hasTrait(unit, Trait::ShapeReader);
  }

  bool findNeededTinyValues(const Unit& unit) {
    const auto isNews = [&](const Operand& operand) {
      return isTiny(*operand.value) && needsTinyOperands(unit) && needed_.add(*operand.value);
    };
    return llvm::count_if(unit.operands, isNews) != 0;
  }

  void keepIfExtreme(Unit& unit) const {
    const auto keepFor = [&](const Value& value) {
      unit.keep(peaks_.lookup(value) ? Reason::Measured : Reason::Range);
    };
    if (boundsInput(unit)) unit.keep(Reason::Range);
    for (const Value* result : unit.results)
      if (extremes_.lookup(*result) && (!isTiny(*result) || needed_.has(*result))) keepFor(*result);
    for (const Operand& operand : unit.operands) {
      const double size = sizeOf(unit, operand).value_or(1);
      const bool isFactor = multiplies(unit) && operand.index < 2;
      const bool isLarge = operand.constant() ? size > largest_ : size > 1;
      const bool isSmall =
          operand.constant() ? isFactor && size > 0 && size < leastNormal_ / estimateMargin : size < 1;
      if (isLarge || (isSmall && needsTinyOperands(unit))) keepFor(*operand.value);
    }
  }

  Flow& flow_;
  const Peaks& peaks_;
  double largest_, leastNormal_;
  /// The size of each value that is out of range, or nearly so.
  ValueTable<std::optional<double>> extremes_;
  std::vector<Value*> large_;
  /// The tiny values that are not lost in a sum anyway.
  Marks needed_;
};

} // namespace

std::vector<Value*> keepOutOfRange(Flow& flow, const Peaks& peaks) { return Ranges(flow, peaks).run(); }

} // namespace graft::precision
