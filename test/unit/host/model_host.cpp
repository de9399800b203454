#include "test/unit/host/model_host.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace graft::test {
namespace {

Graph& graphOf(host::Handle graph) { return *static_cast<Graph*>(graph); }
Node* nodeOf(host::Handle node) { return static_cast<Node*>(node); }
Value* valueOf(host::Handle value) { return static_cast<Value*>(value); }
std::string labelOf(host::Handle node) {
  return node && nodeOf(node)->output() ? std::string(nodeOf(node)->output()->name()) : "?";
}

void declare(Value& value, const host::NewValue& from) {
  if (from.facts->kind != Type::Kind::Unspecified) value.setType(from.facts->toType());
}

} // namespace

ModelHost::ModelHost(Model& model) : model_(model) {
  for (Graph* graph : allGraphs(model)) {
    for (Value* weight : graph->initializers()) {
      if (!weight->constant()) continue;
      Node& node = graph->createNode(Op::Constant, {}, {Attribute("value", *weight->constant())});
      node.output()->takeName(*weight);
      graph->insertBefore(graph->firstNode(), node);
      replaceAllUses(*weight, *node.output());
      graph->removeInitializer(*weight);
    }
  }
}

Status ModelHost::run(const Pass& pass) {
  const std::vector<Value*> before(model_.graph().outputs().begin(), model_.graph().outputs().end());
  GRAFT_ASSIGN(host::Outcome outcome,
               host::run(pass, *this, &model_.graph(), {model_.opsets().begin(), model_.opsets().end()}));
  model_.setOpsets(std::move(outcome.opsets));
  for (size_t i = 0; i < before.size(); ++i) {
    Value& output = *model_.graph().outputs()[i];
    if (&output == before[i]) continue;
    output.takeName(*before[i]);
    if (before[i]->type()) output.setType(*before[i]->type());
  }
  return {};
}

void ModelHost::describe(host::Handle graph, host::Description& description) {
  for (Value* input : graphOf(graph).inputs())
    description.input(input);
  for (Node& node : graphOf(graph).nodes()) {
    const std::vector<host::Handle> inputs(node.inputs().begin(), node.inputs().end());
    const std::vector<host::Handle> outputs(node.outputs().begin(), node.outputs().end());
    std::vector<Attribute> attributes;
    for (const Attribute& attribute : node.attributes())
      attributes.push_back(attribute.graphs().empty()
                               ? attribute
                               : description.subgraph(attribute.name, attribute.graphs()[0]));
    if (node.is(Op::Constant) && node.output()->constant())
      description.constant(&node, node.output(), *node.output()->constant());
    else if (node.operatorName().domain == "effect")
      description.foreign(&node, inputs, outputs);
    else
      description.node(&node, node.operatorName(), inputs, outputs, std::move(attributes));
  }
  for (Value* output : graphOf(graph).outputs())
    description.output(output);
}

Type ModelHost::typeOf(host::Handle value) {
  return valueOf(value)->type() ? *valueOf(value)->type() : Type();
}

void ModelHost::report(const Diagnostic& diagnostic, host::Handle node) {
  log.push_back(concat(diagnostic.severity == Severity::Error ? "error at " : "warning at ", labelOf(node)));
}

Result<host::Added> ModelHost::addNode(const host::NewNode& node) {
  if (node.name.type == refused) return failure("", "the host refuses " + refused);
  log.push_back(concat("add ", node.name.type, " from ", join(node.origins, " ", labelOf)));
  std::vector<Value*> inputs;
  std::ranges::transform(node.inputs, std::back_inserter(inputs), valueOf);
  std::vector<Attribute> attributes;
  std::ranges::copy_if(node.attributes, std::back_inserter(attributes),
                       [](const Attribute& each) { return each.graphs().empty(); });
  Graph& graph = graphOf(node.place.graph);
  Node& added = graph.createNode(node.name, inputs, std::move(attributes), node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i)
    node.outputs[i].facts ? declare(*added.output(i), node.outputs[i]) : void(added.omitOutput(i));
  graph.insertBefore(nodeOf(node.place.next), added);
  return host::Added{&added, {added.outputs().begin(), added.outputs().end()}};
}

Result<host::Added> ModelHost::addSubgraph(host::Handle owner, std::string_view attribute,
                                           std::span<const host::NewValue> inputs) {
  Graph& graph = nodeOf(owner)->graph().createSubgraph();
  graph.name = attribute;
  for (const host::NewValue& input : inputs)
    declare(graph.addInput(""), input);
  nodeOf(owner)->setAttribute({attribute, &graph});
  return host::Added{&graph, {graph.inputs().begin(), graph.inputs().end()}};
}

void ModelHost::move(host::Handle node, host::Place place) {
  log.push_back("move " + labelOf(node));
  graphOf(place.graph).insertBefore(nodeOf(place.next), *nodeOf(node));
}

void ModelHost::setInput(host::Handle node, size_t position, host::Handle value) {
  log.push_back(concat("set input ", position, " of ", labelOf(node)));
  nodeOf(node)->setInput(position, valueOf(value));
}

void ModelHost::setOutput(host::Handle graph, size_t position, host::Handle value) {
  log.push_back(concat("set output ", position));
  Graph& own = graphOf(graph);
  position < own.outputs().size() ? own.setOutput(position, *valueOf(value)) : own.addOutput(*valueOf(value));
}

void ModelHost::erase(host::Handle node) {
  log.push_back("erase " + labelOf(node));
  EXPECT_TRUE(nodeOf(node)->isLive());
  EXPECT_TRUE(nodeOf(node)->graph().erase(*nodeOf(node))) << labelOf(node) << " is still in use";
}

} // namespace graft::test
