// The entries that take tensors rather than a node.
#include "runtime/fold/evaluation.h"
#include "runtime/fold/fold.h"
#include "runtime/ops/record.h"

namespace graft::fold {

std::optional<Tensors> evaluateAll(Op op, std::span<const Tensor> inputs,
                                   std::span<const Attribute> attributes, size_t outputCount, int64_t opset) {
  const Application application{findSchema(op, opset), inputs, attributes, outputCount};
  if (!application.schema || !ops::recordOf(op).fold || !application.fitsSchema()) return std::nullopt;
  return Evaluation(application, noByteLimit).run();
}

static Tensor onlyResult(std::optional<Tensors> results) {
  return results ? std::move(results->front()) : Tensor();
}

Tensor evaluate(Op op, std::initializer_list<Tensor> inputs, std::initializer_list<Attribute> attributes) {
  return onlyResult(evaluateAll(op, inputs, attributes, 1));
}

// The shorthands only move lanes, so they take the element types that the schemas leave out too.
static Tensor rearrange(Op op, std::span<const Tensor> data, std::span<const Tensor> inputs,
                        std::span<const Attribute> attributes) {
  const auto fits = [&](const Tensor& tensor) {
    return tensor && isKnown(tensor.elementType()) && tensor.elementType() == data[0].elementType() &&
           areReasonable(tensor.dims());
  };
  if (data.empty() || !std::all_of(data.begin(), data.end(), fits)) return {};
  return onlyResult(Evaluation({findSchema(op, latestOpset), inputs, attributes}, noByteLimit).run());
}

Tensor slice(const Tensor& tensor, int64_t axis, int64_t begin, int64_t end) {
  const Tensor inputs[] = {tensor, Tensor::list({&begin, 1}), Tensor::list({&end, 1}),
                           Tensor::list({&axis, 1})};
  return rearrange(Op::Slice, {&tensor, 1}, inputs, {});
}

Tensor transpose(const Tensor& tensor, std::span<const int64_t> permutation) {
  const Attribute attribute("perm", std::vector(permutation.begin(), permutation.end()));
  return rearrange(Op::Transpose, {&tensor, 1}, {&tensor, 1}, {&attribute, 1});
}

Tensor concatenate(std::span<const Tensor> tensors, int64_t axis) {
  const Attribute attribute("axis", axis);
  return rearrange(Op::Concat, tensors, tensors, {&attribute, 1});
}

} // namespace graft::fold
