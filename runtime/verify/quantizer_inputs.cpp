#include "runtime/verify/quantizer_inputs.h"

#include "graft/clone.h"
#include "graft/traversal.h"
#include "runtime/verify/difference.h"

#include <algorithm>

namespace graft::verification {
namespace {

std::vector<Node*> quantizersOf(const Model& model) {
  std::vector<Node*> quantizers;
  walk(model, [&](Node& node) {
    if (isQuantizer(node)) quantizers.push_back(&node);
  });
  return quantizers;
}

bool haveSameScale(const Node& a, const Node& b) {
  const auto scaleOf = [](const Node& node) { return node.input(1) ? node.input(1)->constant() : nullptr; };
  return a.op() == b.op() && (!scaleOf(a) || !scaleOf(b) || *scaleOf(a) == *scaleOf(b));
}

} // namespace

bool isQuantizer(const Node& node) {
  return (node.is(Op::DynamicQuantizeLinear) || node.is(Op::QuantizeLinear)) && node.output() &&
         node.input(0) && !node.input(0)->constant();
}

bool sharesQuantizers(const Model& first, const Model& second) {
  std::map<std::string_view, const Node*> namesakes;
  for (const Node* node : quantizersOf(first))
    namesakes[node->output()->name()] = node;
  const std::vector<Node*> quantizers = quantizersOf(second);
  return !quantizers.empty() && std::ranges::all_of(quantizers, [&](const Node* node) {
    const auto found = namesakes.find(node->output()->name());
    return found != namesakes.end() && haveSameScale(*found->second, *node);
  });
}

Tensor QuantizerInputs::snap(const std::string& name, const Tensor& input) const {
  if (const auto found = inputs_.find(name); found != inputs_.end())
    for (const Tensor& recorded : found->second)
      if (differenceOf(recorded, input).mismatch.empty()) return recorded;
  return input;
}

ort::Session snappingSession(const Model& model, const QuantizerInputs& inputs) {
  const std::unique_ptr<Model> copy = *clone(model);
  std::vector<std::string> names;
  for (Node* node : quantizersOf(*copy)) {
    node->setInput(0, &ort::insertTap(Builder::before(*node), *node->input(0), std::ssize(names)));
    names.emplace_back(node->output()->name());
  }
  return ort::Session(*copy, [&inputs, names = std::move(names)](int64_t tag, const Tensor& input) {
    return inputs.snap(names[tag], input);
  });
}

} // namespace graft::verification
