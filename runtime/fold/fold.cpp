// Which nodes may be folded, and by what.
#include "runtime/fold/fold.h"

#include "runtime/fold/control_flow.h"
#include "runtime/fold/kernels/kernels.h"
#include "runtime/fold/ort_fallback.h"
#include "runtime/io/limits.h"
#include "runtime/ir/flags.h"
#include "runtime/schema/traits.h"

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

std::optional<Derivation> sliceDerivation(Call& call) {
  const auto slices = slicesOf(call);
  if (!slices) return std::nullopt;
  Derivation how;
  for (int64_t axis = 0; axis < std::ssize(*slices); ++axis) {
    const auto [begin, step, count] = (*slices)[axis];
    if (step != 1) return std::nullopt;
    if (count == call.dims()[axis]) continue;
    if (how.kind == Derivation::Kind::Slice) return std::nullopt;
    how = {Derivation::Kind::Slice, axis, begin, begin + count};
  }
  return how;
}

std::optional<Derivation> splitDerivation(Call& call, size_t position) {
  const auto axis = call.axis();
  const auto sizes = axis ? splitSizesOf(call, *axis) : std::nullopt;
  if (!sizes) return std::nullopt;
  int64_t begin = 0;
  for (int64_t size : Dims(*sizes).first(position))
    begin += size;
  return Derivation{Derivation::Kind::Slice, *axis, begin, begin + (*sizes)[position]};
}

std::optional<Derivation> transposeDerivation(Call& call) {
  const auto permutation = permutationOf(call);
  if (!permutation) return std::nullopt;
  return Derivation{.kind = Derivation::Kind::Transpose,
                    .permutation = {permutation->begin(), permutation->end()}};
}

bool copiesFirstInput(const Call& call) {
  switch (call.op()) {
  case Op::Identity: return true;
  case Op::Concat: return call.inputs().size() == 1;
  case Op::Cast: return call.typeAttribute("to") == call.type();
  case Op::CastLike: return call.input(1).elementType() == call.type();
  default: return hasTrait(call.op(), Trait::Reshaping);
  }
}

} // namespace

uint64_t growthMargin(const Settings& settings) {
  constexpr uint64_t ceiling = uint64_t{4} << 30;
  return std::min(settings.maxFoldGrowth.value_or(ceiling), ceiling);
}

bool isFoldable(const Node& node, const Settings& settings) {
  const Op op = node.op();
  // A dequantized weight would be a float weight, and the model no longer quantized.
  if (!node.schema() || op == Op::Constant || op == Op::DequantizeLinear || hasTrait(op, Trait::Random) ||
      node.hasReferenceAttribute() || hasDisputedFlag(node))
    return false;
  if (node.hasSubgraphs()) return op == Op::Loop || op == Op::Scan;
  return kernelFor(op) || (settings.foldWithOrt && ortFollowsSpecification(node));
}

std::optional<Tensors> foldNode(const Node& node, std::span<const Tensor> inputs, const Settings& settings,
                                uint64_t byteLimit) {
  if (!isFoldable(node, settings)) return std::nullopt;
  if (node.hasSubgraphs()) return runLoop(node, inputs, settings, byteLimit);
  const Application application{node.schema(), inputs, node.attributes(), node.outputs().size()};
  if (!application.fitsSchema()) return std::nullopt;
  // What a kernel refuses is undefined or in dispute, so ONNX Runtime's answer would be no better.
  auto results =
      kernelFor(node.op()) ? Call(application, byteLimit).run() : runInOrt(node, inputs, byteLimit);
  for (size_t position = 0; results && position < results->size(); ++position) {
    Tensor& result = (*results)[position];
    if (!node.output(position)) result = {};
    if (result && result.dims().size() > io::maxRank) return std::nullopt;
  }
  return results;
}

std::optional<Tensors> foldNode(const Node& node, const Settings& settings) {
  const auto inputs = constantInputs(node);
  if (!inputs) return std::nullopt;
  uint64_t byteLimit = growthMargin(settings);
  for (const Tensor& input : *inputs)
    byteLimit += input ? input.byteSize() : 0;
  return foldNode(node, *inputs, settings, byteLimit);
}

std::optional<Derivation> derivationOf(const Node& node, size_t position) {
  const auto inputs = constantInputs(node);
  if (!inputs || !node.schema() || !node.input(0) || position >= node.outputs().size()) return std::nullopt;
  const Application application{node.schema(), *inputs, node.attributes(), node.outputs().size()};
  if (!application.fitsSchema()) return std::nullopt;
  Call call(application, noByteLimit);
  switch (node.op()) {
  case Op::Slice: return sliceDerivation(call);
  case Op::Split: return splitDerivation(call, position);
  case Op::Transpose: return transposeDerivation(call);
  default: return copiesFirstInput(call) ? std::optional(Derivation()) : std::nullopt;
  }
}

} // namespace graft::fold
