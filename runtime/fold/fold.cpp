// Which nodes may be folded, and by what.
#include "runtime/fold/fold.h"

#include "runtime/fold/control_flow.h"
#include "runtime/fold/evaluation.h"
#include "runtime/fold/ort_fallback.h"
#include "runtime/io/limits.h"
#include "runtime/ir/flags.h"
#include "runtime/ops/record.h"
#include "runtime/schema/traits.h"
#include "runtime/support/interrupt.h"

namespace graft::fold {
namespace {

using Operands = llvm::SmallVector<Tensor, 5>;

std::optional<Operands> constantInputs(const Node& node) {
  Operands inputs;
  for (const Value* input : node.inputs()) {
    if (input && !input->constant()) return std::nullopt;
    inputs.push_back(input ? *input->constant() : Tensor());
  }
  return inputs;
}

} // namespace

uint64_t growthMargin(const Settings& settings) {
  constexpr uint64_t ceiling = uint64_t{4} << 30;
  return std::min(settings.maxFoldGrowth.value_or(ceiling), ceiling);
}

bool isFoldable(const Node& node, const Settings& settings, Dequantize dequantize) {
  const Op op = node.op();
  // A dequantized weight would be a float weight, and the model no longer quantized.
  if (op == Op::DequantizeLinear && dequantize == Dequantize::No) return false;
  if (!node.schema() || op == Op::Constant || hasTrait(op, Trait::Random) || node.hasReferenceAttribute() ||
      hasDisputedFlag(node))
    return false;
  if (node.hasSubgraphs()) return op == Op::Loop || op == Op::Scan;
  return ops::recordOf(op).fold || (settings.foldWithOrt && ortFollowsSpecification(node));
}

std::optional<Tensors> foldNode(const Node& node, std::span<const Tensor> inputs, const Settings& settings,
                                uint64_t byteLimit, Dequantize dequantize) {
  if (!isFoldable(node, settings, dequantize)) return std::nullopt;
  InterruptScope::poll();
  if (node.hasSubgraphs()) return runLoop(node, inputs, settings, byteLimit);
  const Application application{node.schema(), inputs, node.attributes(), node.outputs().size()};
  if (!application.fitsSchema()) return std::nullopt;
  // What a kernel refuses is undefined or in dispute, so ONNX Runtime's answer would be no better.
  auto results = ops::recordOf(node.op()).fold ? Evaluation(application, byteLimit).run()
                                               : runInOrt(node, inputs, byteLimit);
  for (size_t position = 0; results && position < results->size(); ++position) {
    Tensor& result = (*results)[position];
    if (!node.output(position)) result = {};
    if (result && result.dims().size() > io::maxRank) return std::nullopt;
  }
  return results;
}

std::optional<Tensors> foldNode(const Node& node, const Settings& settings, uint64_t byteLimit,
                                Dequantize dequantize) {
  const auto inputs = constantInputs(node);
  return inputs ? foldNode(node, *inputs, settings, byteLimit, dequantize) : std::nullopt;
}

std::optional<Tensors> foldNode(const Node& node, const Settings& settings) {
  const auto inputs = constantInputs(node);
  if (!inputs) return std::nullopt;
  uint64_t byteLimit = growthMargin(settings);
  for (const Tensor& input : *inputs)
    byteLimit += input ? input.byteSize() : 0;
  return foldNode(node, *inputs, settings, byteLimit);
}

} // namespace graft::fold
