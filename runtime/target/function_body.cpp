#include "runtime/target/function_body.h"

#include "runtime/io/messages.h"
#include "runtime/onnx/libonnx.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::target {
namespace {

/// The body as the main graph of a model. It has an input and an output for each that the node has.
std::unique_ptr<Model> fetchBody(const Node& node, Shapes& shapes) {
  std::vector<std::string> types;
  for (const Value* input : node.inputs()) {
    if (input && !isKnown(shapes.elementType(*input))) return nullptr;
    types.push_back(input ? io::encodeType(shapes.facts(*input).toType()) : "");
  }
  const Result<std::string> encoded = io::encodeNode(node);
  if (!encoded) return nullptr;
  const Result<std::string> bytes = libonnx::functionBody(
      *encoded, node.graph().opset(), node.schema()->sinceVersion, types, node.outputs().size());
  if (!bytes) return nullptr;
  Result<std::unique_ptr<Model>> body = decodeModel(Bytes::copyOf(std::as_bytes(std::span(*bytes))));
  return body ? *std::move(body) : nullptr;
}

} // namespace

std::optional<std::vector<rewrite::Replacement>>
buildFunctionBody(const Node& node, rewrite::Transaction& transaction, Shapes& shapes) {
  if (node.op() == Op::Unknown || node.hasSubgraphs() || node.hasReferenceAttribute()) return std::nullopt;
  const std::unique_ptr<Model> model = fetchBody(node, shapes);
  if (!model) return std::nullopt;
  const Graph& body = model->graph();

  llvm::DenseMap<const Value*, Value*> copies;
  for (size_t position = 0; position < node.inputs().size(); ++position)
    copies[body.inputs()[position]] = node.input(position);
  for (const Node& step : body.nodes()) {
    if (step.op() == Op::Unknown || step.hasSubgraphs() ||
        meaningSince(step.op(), body.opset()) != meaningSince(step.op(), node.graph().opset()))
      return std::nullopt;
    if (step.is(Op::Constant) && step.output()->constant()) {
      copies[step.output()] = &transaction.constant(*step.output()->constant());
      continue;
    }
    std::vector<Value*> inputs;
    for (const Value* input : step.inputs())
      inputs.push_back(copies.lookup(input));
    if (step.is(Op::Identity)) {
      copies[step.output()] = inputs.front();
      continue;
    }
    Op op = step.op();
    std::vector<Attribute> attributes(step.attributes().begin(), step.attributes().end());
    // Bodies give their numbers a type in this way, and a Cast of a constant folds.
    if (op == Op::CastLike) {
      op = Op::Cast;
      attributes.emplace_back("to", static_cast<int64_t>(shapes.elementType(*inputs.back())));
      inputs.pop_back();
    }
    const std::span<Value* const> outputs =
        transaction.build(op, inputs, std::move(attributes), step.outputs().size());
    if (outputs.empty()) return std::nullopt;
    for (const Value* output : step.outputs())
      if (output) copies[output] = outputs[output->outputIndex()];
  }

  std::vector<rewrite::Replacement> replacements;
  for (Value* output : node.outputs()) {
    if (!output) continue;
    Value* result = copies.lookup(body.outputs()[output->outputIndex()]);
    if (!result) return std::nullopt;
    replacements.push_back({output, result});
  }
  return replacements;
}

} // namespace graft::target
