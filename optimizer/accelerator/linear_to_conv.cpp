#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "llm.rules.h"
#include "optimizer/accelerator/layout/rounding.h"
#include "optimizer/accelerator/passes.h"
#include "optimizer/passes.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace graft::llm {
namespace {

/// Says why the rules have left a layer.
class LayerInspector {
public:
  explicit LayerInspector(Model& model) : shapes_(Shapes::of(model)) {}

  /// Nodes must come in order. Nothing for a node that is no layer, such as a product of two activations.
  std::optional<Diagnostic> inspect(const Node& node) {
    const auto isWeight = [&](const Value* value) { return this->isWeight(value); };
    if (!node.inputs().empty() && !node.hasSubgraphs() &&
        llvm::all_of(node.inputs(), [&](const Value* input) { return !input || isWeight(input); }))
      fromWeights_.insert(&node);
    if (!node.is(Op::MatMul) && !node.is(Op::Gemm)) return std::nullopt;
    const size_t position = isWeight(node.input(1)) ? 1 : 0;
    if (!isWeight(node.input(position)) && !node.is(Op::Gemm)) return std::nullopt;
    return failure(node.place(), "this layer is not converted: " + reasonFor(node, position)).error();
  }

private:
  bool isWeight(const Value* value) const {
    return value->constant() || value->isInitializer() || fromWeights_.contains(value->producer());
  }

  std::string reasonFor(const Node& node, size_t position) const {
    const Value& weight = *node.input(position);
    const std::string subject = "its weight " + quote(weight.name());
    if (!isWeight(&weight)) return "neither operand is a constant";
    if (!weight.constant())
      return weight.producer() ? concat(subject, " is computed by ", weight.producer()->operatorName().str())
                               : subject + " is an input, which a caller may override";
    const Tensor& tensor = *weight.constant();
    const ElementType type = tensor.elementType();
    if (!isFloat(type) || type == ElementType::Double ||
        !findSchema(Op::Conv, node.graph().opset())->inputs[0].allows(type))
      return concat("Conv does not run on ", nameOf(type));
    if (tensor.elementCount() == 0) return subject + " is empty";
    if (tensor.rank() < 2) return subject + " is a vector";
    if (tensor.elementCount() != tensor.dims().back() * tensor.dims()[tensor.rank() - 2])
      return subject + " is a stack of matrices";
    const std::optional<size_t> rank = shapes_.rank(*node.input(1 - position));
    if (!rank) return "the rank of its input is not known";
    if (tensor.rank() > std::max<size_t>(*rank, 2)) return subject + " has more axes than its input";
    if (position == 0)
      return concat(subject, " is on the left of ",
                    node.is(Op::Gemm) ? "a Gemm" : concat("an input of rank ", *rank));
    return "the encoding of " + subject + " cannot follow it into filters";
  }

  Shapes& shapes_;
  llvm::DenseSet<const Node*> fromWeights_;
};

/// ONNX defines the convolution of an image without pixels, but runtimes refuse one.
void noteOpenSizes(Model& model, std::span<Value* const> images, const PassContext& context) {
  std::set<std::string> sizes;
  for (const Value* image : images)
    for (const auto [axis, size] : llvm::enumerate(Shapes::of(model).facts(*image).dims))
      if (axis >= 2 && size.lowerBound() < 1) sizes.insert(size.str());
  if (sizes.empty() || !context.logs(LogLevel::Warning)) return;
  context.settings.onDiagnostic(
      {.severity = Severity::Note,
       .message = "runtimes refuse a Conv without pixels, so these must not be 0: " + join(sizes)});
}

Result<size_t> convertLayers(Model& model, PassContext& context) {
  GRAFT_TRY(canonicalize(model, context));
  GRAFT_TRY(runPass(*createCanonicalizeGemmPass(), model, context));
  const size_t firstNodeId = model.nodeIdLimit();
  GRAFT_ASSIGN(const PassResult result,
               runPass(*sequence({biasedLinearAsConvRules(), linearAsConvRules()}), model, context));

  LayerInspector inspector(model);
  std::vector<Diagnostic> left;
  std::vector<Value*> convolved;
  walk(model, [&](Node& node) {
    if (node.is(Op::Conv) && node.id() >= firstNodeId) convolved.push_back(node.output());
    if (std::optional<Diagnostic> reason = inspector.inspect(node)) left.push_back(*std::move(reason));
  });
  GRAFT_TRY(reportLeft(result.changes, std::move(left), "there is no layer to convert",
                       "no MatMul or Gemm has a constant weight", context));
  noteOpenSizes(model, convolved, context);
  for (Value* value : convolved)
    hoistEncoding(*value);
  GRAFT_TRY(canonicalize(model, context));
  return result.changes;
}

} // namespace

PassPtr createCanonicalizeGemmPass() {
  return sequence(
      {plainGemmRules()},
      {.name = "canonicalize-gemm", .summary = "Leaves each Gemm without alpha, beta, transA and transB."});
}

PassPtr createLinearToConvPass() {
  return makePass({.name = "linear-to-conv",
                   .summary = "Turns each MatMul or Gemm with a constant weight into a 1x1 Conv.",
                   .experimental = true},
                  convertLayers);
}

} // namespace graft::llm
