#include "runtime/host/mirror.h"

#include "runtime/io/limits.h"
#include "runtime/ir/name_table.h"
#include "runtime/ir/opaque.h"
#include "runtime/ir/verifier.h"
#include "runtime/support/text.h"

#include <array>
#include <charconv>

namespace graft::host {
namespace {

/// A result is named after its node's position: "%12", "%12#1". So a message leads back to the host's node.
void nameResult(Value& value, Position position) {
  std::array<char, 16> digits{'%'};
  const std::string_view name(digits.data(), std::to_chars(&digits[1], digits.end(), position).ptr);
  value.outputIndex() == 0 ? value.setName(name) : value.setName(concat(name, '#', value.outputIndex()));
}

size_t depthOf(const Graph& graph) { return graph.parent() ? depthOf(*graph.parent()) + 1 : 0; }

} // namespace

Mirror::Mirror(Host& host, std::vector<OpsetImport> opsets) : host_(host) {
  model->setOpsets(std::move(opsets));
  ledger_->model = model.get();
}

Status Mirror::describe(Handle graph) {
  if (model->graph().opset() <= 0) return failure("", "no opset is given for the default domain");
  describe(graph, model->graph());
  if (token_) model->graph().addOutput(*token_);
  model->attach(std::move(ledger_));
  return status_;
}

void Mirror::describe(Handle handle, Graph& graph) {
  if (depthOf(graph) > io::maxNesting)
    return fail(failure("", concat("subgraphs are nested more than ", io::maxNesting, " deep")));
  const uint32_t outer = std::exchange(current_, original.graphs.size());
  ledger_->graphs[&graph] = current_;
  original.graphs.push_back({handle});
  Description description(*this, graph);
  host_.describe(handle, description);
  current_ = outer;
}

Handle Mirror::subjectOf(const Diagnostic& diagnostic) const {
  for (const std::string_view text : std::array<std::string_view, 2>{diagnostic.place, diagnostic.message}) {
    const size_t mark = text.find("'%");
    Position position = nowhere;
    if (mark != std::string_view::npos)
      std::from_chars(text.data() + mark + 2, text.data() + text.size(), position);
    if (position < original.nodes.size()) return original.nodes[position].handle;
  }
  for (const Diagnostic& note : diagnostic.notes)
    if (const Handle subject = subjectOf(note)) return subject;
  return nullptr;
}

Position Mirror::addNode(Handle node, Handles inputs) {
  original.nodes.push_back({node, current_, static_cast<uint32_t>(original.operands.size()),
                            static_cast<uint32_t>(inputs.size())});
  original.operands.insert(original.operands.end(), inputs.begin(), inputs.end());
  return original.nodes.size() - 1;
}

void Mirror::define(Handle handle, Value& value) {
  ledger_->values[value] = {.handle = handle, .isOriginal = true};
  if (!values_.try_emplace(handle, &value).second)
    fail(failure("", concat(quote(value.name()), " is defined twice, or after its use")));
}

Value& Mirror::addInput(Handle handle, Graph& graph) {
  Value& value = graph.addInput(model->uniqueName("%arg"), host_.typeOf(handle));
  original.graphs[ledger_->graphs[&graph]].inputs.push_back(handle);
  define(handle, value);
  return value;
}

Value* Mirror::find(Handle handle, const Graph& reader) {
  if (!handle) return nullptr;
  Value* value = values_.lookup(handle);
  if (!value) return &addInput(handle, model->graph());
  if (&value->graph() != &reader && !value->graph().encloses(reader))
    fail(failure("", concat(quote(value->name()), " is used outside its subgraph")));
  return value;
}

Node& Mirror::append(Handle handle, Graph& graph, const OperatorName& name, Handles inputs, Handles outputs,
                     std::vector<Attribute> attributes, bool hasToken) {
  llvm::SmallVector<Value*, 8> operands;
  for (const Handle input : inputs)
    operands.push_back(find(input, graph));
  if (hasToken) operands.push_back(token_);
  if (!name.domain.empty()) graph.importOpset(name.domain, 1);
  Node& node = graph.createNode(name, operands, std::move(attributes), outputs.size() + (hasToken ? 1 : 0));
  const Position position = addNode(handle, inputs);
  ledger_->nodes[node] = {.position = position, .graph = &graph};
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) {
      node.omitOutput(i);
      continue;
    }
    nameResult(*node.output(i), position);
    define(outputs[i], *node.output(i));
    if (!node.schema()) node.output(i)->setType(host_.typeOf(outputs[i]));
  }
  for (const Graph* subgraph : node.subgraphs())
    original.graphs[ledger_->graphs.lookup(subgraph)].owner = position;
  graph.append(node);
  if (Status verified = verifyNode(node); !verified) fail(std::move(verified));
  return node;
}

void Description::expect(size_t nodes) {
  NameTable::of(*mirror_.model).expect(nodes + nodes / 2);
  mirror_.values_.reserve(nodes);
  mirror_.original.nodes.reserve(nodes);
  mirror_.original.operands.reserve(2 * nodes);
  mirror_.ledger_->nodes.reserve(nodes + nodes / 2);
  mirror_.ledger_->values.reserve(nodes + nodes / 2);
}

void Description::input(Handle value) { mirror_.addInput(value, graph_); }

void Description::constant(Handle node, Handle value, Tensor tensor) {
  const Position position = mirror_.addNode(node, {});
  Value& constant = graph_.addInitializer(concat('%', position), std::move(tensor));
  mirror_.define(value, constant);
  mirror_.ledger_->values[constant].position = position;
}

void Description::node(Handle node, const OperatorName& name, Handles inputs, Handles outputs,
                       std::vector<Attribute> attributes) {
  mirror_.append(node, graph_, name, inputs, outputs, std::move(attributes), /*hasToken=*/false);
}

void Description::foreign(Handle node, Handles inputs, Handles outputs) {
  if (graph_.parent()) return mirror_.fail(failure(graph_.place(), "a subgraph cannot hold a foreign node"));
  const Node& added =
      mirror_.append(node, graph_, {hostDomain, "Foreign"}, inputs, outputs, {}, /*hasToken=*/true);
  mirror_.token_ = added.outputs().back();
  mirror_.token_->setType(Type::tensor(ElementType::Float, DeclaredShape()));
}

Attribute Description::subgraph(std::string_view name, Handle graph) {
  Graph& subgraph = graph_.createSubgraph();
  subgraph.name = name;
  mirror_.describe(graph, subgraph);
  return {name, &subgraph};
}

void Description::output(Handle value) {
  Value* output = mirror_.find(value, graph_);
  if (!output) return mirror_.fail(failure(graph_.place(), "a graph's output cannot be omitted"));
  if (!output->type()) output->setType(mirror_.host_.typeOf(value));
  graph_.addOutput(*output);
  mirror_.original.graphs[mirror_.current_].outputs.push_back(value);
}

} // namespace graft::host
