#include "optimizer/driver/info.h"

#include "graft/clone.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/io/kept_fields.h"
#include "runtime/match/params.h"
#include "runtime/pass/values.h"
#include "runtime/shape/declare_outputs.h"
#include "runtime/support/text.h"
#include "runtime/target/refusal.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace graft::driver {
namespace {

constexpr size_t largestShown = 10;

void describeInterface(Model& model, ModelInfo& info) {
  const Graph& graph = model.graph();
  for (const Value* input : graph.inputs())
    if (!input->constant())
      info.inputs.push_back({.name = std::string(input->name()),
                             .declared = input->type() ? *input->type() : Type(),
                             .hasDefault = input->isInitializer()});
  const shape::OutputRefiner refiner(model);
  for (const Value* output : graph.outputs()) {
    const Type* declared = io::outputDeclarationOf(graph, *output, model.extension<io::Origin>()).first;
    info.outputs.push_back(
        {std::string(output->name()), declared ? *declared : Type(), refiner.refinedType(*output)});
  }
}

/// The stored elements of an initializer or of a Constant's result, or null.
const Tensor* weightIn(const Value& value) {
  if (const SparseTensor* sparse = value.sparseInitializer()) return &sparse->values;
  return value.initializer() ? value.initializer() : value.constant();
}

void describeWeights(const Model& model, ModelInfo& info) {
  std::vector<const Value*> weights;
  for (const Graph* graph : allGraphs(model))
    forEachValue(*graph, [&](const Value& value) {
      const Tensor* tensor = weightIn(value);
      if (!tensor) return;
      weights.push_back(&value);
      for (ModelInfo::Weights* sum : {&info.weights, &info.weightsByType[nameOf(tensor->elementType())]})
        *sum = {sum->tensors + 1, sum->parameters + tensor->elementCount(), sum->bytes + tensor->byteSize()};
    });
  const auto bytesOf = [](const Value* value) { return weightIn(*value)->byteSize(); };
  std::ranges::stable_sort(weights, std::greater(), bytesOf);
  weights.resize(std::min(weights.size(), largestShown));
  for (const Value* value : weights)
    info.largestTensors.push_back({std::string(value->name()), typeOf(*weightIn(*value)), bytesOf(value)});
}

Result<ModelInfo::Legality> legalityOf(Model& model, const Driver& driver, const Settings& settings) {
  const TargetOptions& options = driver.options.target;
  GRAFT_ASSIGN(target::Target target, target::Target::resolve(options.name, driver.optimizer().targets()));
  for (const std::string& op : options.without)
    GRAFT_TRY(target.exclude(op));
  match::setParams(model, settings.params);
  PassContext context(settings);
  target::Judge judge(target, model, context);

  const int64_t opset = model.graph().opset();
  ModelInfo::Legality legality{target.name, target.opsets == 0 ? opset : target.nearestOpset(opset)};
  for (const auto& [violation, cause, nodes] : target::groupIllegalNodes(model, judge)) {
    ModelInfo::IllegalNodes& group = legality.illegal.emplace_back(ModelInfo::IllegalNodes{cause});
    if (const target::Line line = violation.line)
      group.line = concat(line.rule().info.file, ':', line.rule().info.line, ": ", line->source);
    for (const Node* node : nodes)
      group.places.push_back(node->place());
  }
  return legality;
}

} // namespace

OperatorCounts countOperators(const Model& model) {
  llvm::DenseMap<const OperatorName*, int64_t> byName;
  OperatorCounts counts;
  for (const Graph* graph : allGraphs(model)) {
    // A large graph of standard operators has done the counting.
    if (graph->nodeCount() > opCount && !graph->mayHold(Op::Unknown)) {
      for (size_t index = 0; index < opCount; ++index)
        if (const auto op = static_cast<Op>(index); graph->mayHold(op))
          counts[std::string(nameOf(op))] += static_cast<int64_t>(graph->nodeCount(op));
      continue;
    }
    for (const Node& node : graph->nodes())
      ++byName[&node.operatorName()];
  }
  for (const auto& [name, count] : byName)
    counts[name->str()] += count;
  return counts;
}

Result<ModelInfo> describe(const Model& model, const Driver& driver, const Settings& settings) {
  const Options& options = driver.options;
  ModelInfo info{.fileBytes = io::fileBytesOf(model),
                 .irVersion = model.irVersion,
                 .producer =
                     llvm::StringRef(concat(model.producerName, ' ', model.producerVersion)).trim().str(),
                 .opsets = {model.opsets().begin(), model.opsets().end()},
                 .operators = countOperators(model)};
  for (const auto& [name, count] : info.operators)
    info.nodes += count;
  describeWeights(model, info);

  GRAFT_ASSIGN(const std::unique_ptr<Model> sized, clone(model));
  Shapes::of(*sized).setRegistry(driver.library().plugins.shapeFunctions);
  GRAFT_TRY(specializeInputs(*sized, options.inputShapes, options.dims, settings));
  describeInterface(*sized, info);
  info.multiplyAdds = countMultiplyAdds(*sized, /*sharesFacts=*/true);
  if (options.target.name != TargetOptions().name || !options.target.without.empty()) {
    GRAFT_ASSIGN(info.legality, legalityOf(*sized, driver, settings));
  }
  return info;
}

} // namespace graft::driver
