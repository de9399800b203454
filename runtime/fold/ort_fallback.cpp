#include "runtime/fold/ort_fallback.h"

#include "graft/shapes.h"
#include "runtime/ort/session.h"

#include <algorithm>

namespace graft::fold {
namespace {

/// Fills `model` with a copy of `node` over initializers, at the oldest opset that has its schema.
Node& isolate(const Node& node, std::span<const Tensor> inputs, Model& model) {
  const OpSchema& schema = *node.schema();
  // ONNX Runtime has no kernels for older opsets.
  constexpr int64_t oldestOpset = 7;
  const int64_t opset = std::max<int64_t>(schema.sinceVersion, std::min(oldestOpset, node.graph().opset()));
  if (schema.domain.empty())
    model.setOpsets({{"", opset}});
  else
    model.setOpsets({{"", oldestOpset}, {std::string(schema.domain), schema.sinceVersion}});

  Graph& graph = model.graph();
  graph.name = "fold";
  std::vector<Value*> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs)
    operands.push_back(input ? &graph.constant(input) : nullptr);
  Node& copy = graph.createNode(node.operatorName(), operands,
                                {node.attributes().begin(), node.attributes().end()}, node.outputs().size());
  graph.append(copy);
  for (size_t position = 0; position < node.outputs().size(); ++position) {
    if (node.output(position))
      graph.addOutput(*copy.output(position));
    else
      copy.omitOutput(position);
  }
  return copy;
}

/// Judges by inferred shapes. A size that depends on the data is known only after the run.
bool mayFit(const Node& node, uint64_t byteLimit) {
  Shapes& shapes = Shapes::of(node.graph().model());
  if (shapes.infer(node).isContradiction()) return false;
  for (const Value* output : node.graph().outputs()) {
    const Facts& facts = shapes.facts(*output);
    if (!facts.isTensor() && facts.kind != Type::Kind::Unspecified) return false;
    const auto dims = facts.staticShape();
    const auto size = dims ? Tensor::byteSizeOf(facts.elementType, *dims) : 0;
    if (!size || *size > byteLimit) return false;
    byteLimit -= *size;
  }
  return true;
}

} // namespace

bool ortFollowsSpecification(const Node& node) {
  switch (node.op()) {
  case Op::Attention: return node.floatAttribute("softcap") == 0.0F && !node.output(3);
  case Op::MaxUnpool: return !node.input(2);
  default: return true;
  }
}

std::optional<Tensors> runInOrt(const Node& node, std::span<const Tensor> inputs, uint64_t byteLimit) {
  // Several of its kernels divide by the size of their data, and would take this process down.
  const auto isEmptyData = [&](const Tensor& input) {
    return input && input.elementCount() == 0 && (&input == inputs.data() || input.rank() > 1);
  };
  if (std::ranges::any_of(inputs, isEmptyData)) return std::nullopt;
  Model model;
  if (!mayFit(isolate(node, inputs, model), byteLimit)) return std::nullopt;
  const ort::Run run = ort::Session(model).run();
  if (!run) return std::nullopt;

  Tensors results(node.outputs().size());
  auto datum = run.outputs.begin();
  for (size_t position = 0; position < results.size(); ++position) {
    if (!node.output(position)) continue;
    if (datum->kind != Datum::Kind::Tensor || datum->tensor().byteSize() > byteLimit) return std::nullopt;
    results[position] = (datum++)->tensor();
    byteLimit -= results[position].byteSize();
  }
  return results;
}

} // namespace graft::fold
