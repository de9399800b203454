#include "optimizer/precision/clamping.h"

#include "graft/builder.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/marks.h"
#include "optimizer/precision/operators.h"
#include "runtime/support/text.h"
#include "runtime/verify/input_uses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::precision {
namespace {

/// A smaller factor may be meant as a number.
constexpr double leastMaskFactor = 1e8;
constexpr int64_t firstOpsetWithBroadcastingMax = 8;

/// What a unit does with a huge element of an operand.
enum class Effect : uint8_t {
  /// Any other huge number would give the same result.
  Absorbs,
  /// The result is huge in turn.
  PassesOn,
  Exposes,
};

/// Tells the operands whose huge elements are all absorbed in the end.
class Absorption {
public:
  using EffectOf = FunctionRef<Effect(const Unit&, const Operand&)>;

  Absorption(const Flow& flow, EffectOf effectOf) : effectOf_(effectOf) {
    untilStable(llvm::reverse(flow.units), [&](const Unit& unit) {
      const auto isNews = [&](const Operand& each) {
        return !holds(unit, each) && exposed_.add(*each.value);
      };
      return llvm::count_if(unit.operands, isNews) != 0;
    });
  }

  bool holds(const Unit& unit, const Operand& operand) const {
    const Effect effect = hasTrait(unit, Trait::ShapeReader) ? Effect::Absorbs : effectOf_(unit, operand);
    return effect == Effect::Absorbs || (effect == Effect::PassesOn && !exposed_.hasResultOf(unit));
  }

  bool holds(const Value& value) const { return !exposed_.has(value); }

private:
  EffectOf effectOf_;
  Marks exposed_;
};

using Groups = llvm::MapVector<Value*, llvm::SmallVector<Operand*, 2>>;

/// Whether a product leaves a mask a mask, or makes one: the other factor is like a condition.
bool keepsMask(const Unit& product, const Operand& operand, const Marks& activations) {
  if (product.operands.size() != 2) return false;
  const Operand& other = product.operands[&operand == product.operands.data() ? 1 : 0];
  if (other.constant()) return other.largest >= 1.0 / 64 && other.largest <= 1;
  return other.value != operand.value && !activations.has(*other.value);
}

Effect effectOnMask(const Unit& unit, const Operand& operand, const Marks& activations) {
  using enum Op;
  const bool isTruth = unit.is(Cast) && unit.node->intAttribute("to") == static_cast<int>(ElementType::Bool);
  if (isAnyOf(unit, {Equal, Exp, Sigmoid, Softmax}) || isTruth ||
      (isAttention(unit) && operand.index == maskPositionOf(*unit.node)))
    return Effect::Absorbs;
  const bool passes = handsOn(unit, operand) || isAnyOf(unit, {Add, Neg, Sub, Sum}) ||
                      (unit.is(Mul) && keepsMask(unit, operand, activations));
  return passes ? Effect::PassesOn : Effect::Exposes;
}

void markMasks(Flow& flow) {
  const Marks activations = findActivations(flow);
  const auto effectOf = [&](const Unit& unit, const Operand& operand) {
    return effectOnMask(unit, operand, activations);
  };
  const Absorption absorption(flow, effectOf);
  Marks masked;
  untilStable(flow.units, [&](Unit& unit) {
    bool isMasked = masked.hasOperandOf(unit);
    for (Operand& operand : unit.operands) {
      if (operand.largest < mildestMask || isFarBound(unit, operand) || !absorption.holds(unit, operand))
        continue;
      if (unit.is(Op::Mul) && !fits(operand, flow.to) && operand.largest < leastMaskFactor) continue;
      // What a mask is compared with must be clamped as it is, and what anything else is compared with must
      // not.
      if (unit.is(Op::Equal) && !isMasked) continue;
      operand.isMask = isMasked = true;
    }
    return isMasked && !isBounded(unit) && !isAttention(unit) && masked.addResultsOf(unit);
  });
}

std::vector<Value*> findMaskInputs(Model& model, ElementType type) {
  std::vector<Value*> inputs;
  for (Value* input : model.graph().inputs())
    if (!input->isInitializer() && input->type() && input->type()->isTensor() &&
        input->type()->elementType == ElementType::Float && verification::isBias(*input))
      inputs.push_back(input);
  if (inputs.empty()) return inputs;
  const Flow flow(model, ElementType::Float, type);
  const Marks activations = findActivations(flow);
  const auto effectOf = [&](const Unit& unit, const Operand& operand) {
    // Nothing clamps what the input is compared with.
    return unit.is(Op::Equal) ? Effect::Exposes : effectOnMask(unit, operand, activations);
  };
  const Absorption absorption(flow, effectOf);
  std::erase_if(inputs, [&](const Value* input) {
    return !absorption.holds(*input) || !model.allowsAbsorbing(*input);
  });
  return inputs;
}

Status tooLargeForInt32(const Unit& unit, const Operand& operand) {
  const std::vector<int64_t> numbers = *operand.constant()->toInts();
  const int64_t number = *llvm::find_if(numbers, [](int64_t each) { return !std::in_range<int32_t>(each); });
  return failure(unit.node->place(),
                 concat(describeConstant(operand), " holds ", number, ", which does not fit in int32"));
}

} // namespace

double maskLimitOf(ElementType type) { return type == ElementType::Float16 ? 3e4 : 0x1p126; }

Result<std::vector<std::string>> clampMasks(Flow& flow) {
  markMasks(flow);
  Groups masks;
  for (Unit& unit : flow.units)
    for (Operand& operand : unit.operands)
      if (operand.isMask && !fits(operand, flow.to)) masks[operand.value].push_back(&operand);
  std::vector<std::string> descriptions;
  for (const auto& [constant, operands] : masks) {
    descriptions.push_back(describeConstant(*operands.front()));
    GRAFT_ASSIGN(const Tensor tensor, clamped(*constant->constant(), maskLimitOf(flow.to)));
    replaceConstant(operands, tensor);
    for (Operand* operand : operands)
      operand->largest = maskLimitOf(flow.to);
  }
  return descriptions;
}

std::vector<std::string> clampMaskInputs(Model& model, ElementType type) {
  std::vector<std::string> descriptions;
  if (model.graph().opset() < firstOpsetWithBroadcastingMax) return descriptions;
  for (Value* input : findMaskInputs(model, type)) {
    const Builder builder = Builder::before(*model.graph().firstNode());
    Value* bounded = builder.value(Op::Max, {input, builder.scalar(static_cast<float>(-maskLimitOf(type)))});
    bounded->setName(model.uniqueName(concat(input->name(), "_clamped")));
    for (Use& use : input->uses())
      if (use.user() != bounded->producer()) use.set(bounded);
    descriptions.push_back(concat("input ", quote(input->name())));
  }
  return descriptions;
}

Status clampSliceBounds(Flow& flow) {
  const auto effectOf = [](const Unit& unit, const Operand& operand) {
    if (unit.is(Op::Slice) && operand.index > 0) return Effect::Absorbs;
    return handsOn(unit, operand) ? Effect::PassesOn : Effect::Exposes;
  };
  const Absorption absorption(flow, effectOf);
  Groups bounds;
  for (Unit& unit : flow.units) {
    if (unit.kind == Unit::Kind::Output || (!unit.converts() && unit.results.empty()) || !unit.hasChoice())
      continue;
    for (Operand& operand : unit.operands) {
      if (!operand.constant() || fits(operand, flow.to) || isFarBound(unit, operand)) continue;
      if (!absorption.holds(unit, operand)) return tooLargeForInt32(unit, operand);
      bounds[operand.value].push_back(&operand);
    }
  }
  for (const auto& [constant, operands] : bounds) {
    GRAFT_ASSIGN(const Tensor tensor, clampedToInt32(*constant->constant()));
    replaceConstant(operands, tensor);
  }
  return {};
}

} // namespace graft::precision
