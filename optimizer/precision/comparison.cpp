#include "optimizer/precision/comparison.h"

#include "graft/builder.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "optimizer/precision/clamping.h"
#include "optimizer/precision/operators.h"
#include "optimizer/precision/rewrite.h"
#include "runtime/verify/alignment.h"
#include "runtime/verify/difference.h"
#include "runtime/verify/narrowing.h"

namespace graft::precision {
namespace {

/// A conversion rounds every weight and result anew, where a rewrite changes only a few.
constexpr double toleranceFactor = 4;
constexpr int64_t firstOpsetWithWhere = 9;

/// Has each node of `type` compute in float, and rounds its results. On a CPU, ONNX Runtime has hardly a
/// kernel for bfloat16, and hands float16 from node to node as float, which hides an overflow.
Status emulate(Model& model, ElementType type) {
  Flow flow(model, type, ElementType::Float);
  GRAFT_TRY(convertUnits(flow));
  for (const Unit& unit : flow.units) {
    if (!unit.converts() || unit.kind == Unit::Kind::Port) continue;
    for (Value* result : unit.results) {
      Node& narrowing = createCast(*result, flow.from);
      Node& widening = createCast(*narrowing.output(), flow.to);
      for (Use& use : result->uses())
        if (!use.isGraphOutput()) use.set(widening.output());
      result->graph().insertBefore(unit.node->next(), widening);
      result->graph().insertBefore(&widening, narrowing);
    }
  }
  return {};
}

Value* isMasked(const Builder& builder, Value* scores) {
  return builder.value(Op::Less, {scores, builder.scalar(static_cast<float>(-mildestMask / 2))});
}

/// A masked key gets a weight of 0, but NaN stays NaN.
void zeroMaskedWeights(Node& softmax) {
  const Builder builder = Builder::after(softmax);
  Value* weights = softmax.output();
  Value* zeros = builder.value(Op::Sub, {weights, weights});
  Value* result = builder.value(Op::Where, {isMasked(builder, softmax.input(0)), zeros, weights});
  for (Use& use : weights->uses())
    if (use.user() != zeros->producer() && use.user() != result->producer()) use.set(result);
  if (weights->type()) result->setType(*weights->type());
  result->takeName(*weights);
}

/// The mask swamps every score that it is added to.
void deepenMask(Node& attention, size_t position) {
  const Builder builder = Builder::before(attention);
  Value* mask = attention.input(position);
  attention.setInput(position,
                     builder.value(Op::Where, {isMasked(builder, mask), builder.scalar(-1e30F), mask}));
}

/// What a query attends to if all its keys are masked depends on the size of the mask and on rounding, and is
/// of no use to anyone. This makes it the same in both models.
void settleMaskedQueries(Model& model) {
  Shapes& shapes = Shapes::of(model);
  std::vector<std::pair<Node*, size_t>> scores;
  walk(model, [&](Node& node) {
    const std::optional<size_t> position = node.is(Op::Softmax) ? 0 : maskPositionOf(node);
    if (position && node.input(*position) && node.output() && node.graph().opset() >= firstOpsetWithWhere &&
        shapes.elementType(*node.input(*position)) == ElementType::Float)
      scores.emplace_back(&node, *position);
  });
  for (const auto& [node, position] : scores)
    if (node->is(Op::Softmax))
      zeroMaskedWeights(*node);
    else
      deepenMask(*node, position);
}

} // namespace

void recordConversion(Model& model, Interface original, ElementType floats, bool narrowsIntegers) {
  const bool narrowsFloats = bitWidth(floats) == 16;
  const auto adaptOriginal = [=](Model& before) {
    auto* narrowing = before.extension<verification::Narrowing>();
    if (!narrowing) narrowing = &before.attach(std::make_unique<verification::Narrowing>());
    narrowing->hasSmallIntegers |= narrowsIntegers;
    if (isFloat(floats))
      narrowing->tolerance =
          std::max(narrowing->tolerance, toleranceFactor * verification::defaultRelativeTolerance(floats));
    return Status();
  };
  const auto restrictBoth = [=, original = std::move(original)](Model& either) -> Status {
    GRAFT_TRY(setInterface(either, original));
    if (floats == ElementType::Float16) GRAFT_TRY(emulate(either, floats));
    GRAFT_TRY(emulate(either, ElementType::BFloat16));
    if (narrowsFloats) settleMaskedQueries(either);
    return {};
  };
  verification::recordAlignment(model, {adaptOriginal, restrictBoth});
}

} // namespace graft::precision
