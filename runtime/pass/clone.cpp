#include "graft/clone.h"

#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/SaveAndRestore.h>

namespace graft {
namespace {

Type withoutDimNames(Type type) {
  if (type.shape)
    for (DeclaredDim& dim : *type.shape)
      dim.name.clear();
  if (type.contained) type.contained = std::make_shared<const Type>(withoutDimNames(*type.contained));
  return type;
}

} // namespace

struct Cloner::State {
  /// What a copy in `target` reads in place of `original`; null if that was mapped to nothing.
  Result<Value*> lookUp(Value& original, const Graph& target) const {
    if (const auto found = counterparts.find(&original); found != counterparts.end()) return found->second;
    const bool isVisible = original.graph().encloses(target);
    if (options.allowOuterValues && isVisible) return &original;
    return failure("",
                   concat("it reads ", quote(original.name()), ", which is defined outside what is copied",
                          options.allowOuterValues ? " and cannot be seen from the copy" : ""));
  }

  std::string_view nameFor(const Value& original, Model& model) const {
    return options.freshNames ? model.uniqueName(concat(options.namePrefix, original.name()))
                              : original.name();
  }

  void adopt(const Value& original, Value& copy) {
    const bool isInterface =
        original.graph().parent() && (original.isGraphInput() || original.isGraphOutput());
    if (original.type() && options.keepTypes)
      copy.setType(*original.type());
    else if (original.type() && isInterface)
      copy.setType(withoutDimNames(*original.type()));
    copy.notes = original.notes;
    counterparts[&original] = &copy;
  }

  /// Lets what hangs on `original` follow to its copy, which is live.
  static void announce(const Value& original, Value& copy) {
    Model& model = copy.graph().model();
    if (&model == &original.graph().model()) model.markDerived(copy, const_cast<Value&>(original));
  }

  /// Replaces the graphs in `attribute` with copies that lie in `target`.
  static Status cloneGraphsOf(Attribute& attribute, Graph& target, Cloner& cloner) {
    if (attribute.graphs().empty()) return {};
    std::vector<Graph*> copies;
    for (const Graph* graph : attribute.graphs())
      GRAFT_TRY(cloner.cloneGraph(*graph, *copies.emplace_back(&target.createSubgraph())));
    if (attribute.get<Graph*>())
      attribute.payload = copies.front();
    else
      attribute.payload = std::move(copies);
    return {};
  }

  Result<std::vector<Attribute>> cloneAttributes(const Node& node, Graph& target, Cloner& cloner) {
    std::vector<Attribute> copies;
    copies.reserve(node.attributes().size());
    for (const Attribute& attribute : node.attributes()) {
      const bool resolves = attribute.isReference() && options.resolveReference && !isInArgument;
      const Attribute* source =
          resolves ? options.resolveReference(*attribute.get<AttributeReference>()) : &attribute;
      if (!source) continue;
      Attribute& copy = copies.emplace_back(attribute.name, source->payload);
      copy.notes = attribute.notes;
      const llvm::SaveAndRestore scope(isInArgument, isInArgument || resolves);
      GRAFT_TRY(cloneGraphsOf(copy, target, cloner));
    }
    return copies;
  }

  static void copyData(const Value& initializer, Value& copy) {
    if (const SparseTensor* sparse = initializer.sparseInitializer())
      copy.graph().setInitializer(copy, *sparse);
    else
      copy.graph().setInitializer(copy, *initializer.initializer());
  }

  CloneOptions options;
  llvm::DenseMap<const Value*, Value*> counterparts;
  /// Within a graph that took the place of a reference, references belong to the function that it came from.
  bool isInArgument = false;
};

Cloner::Cloner(CloneOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Cloner::~Cloner() = default;

void Cloner::map(const Value& original, Value* counterpart) { state_->counterparts[&original] = counterpart; }

Value* Cloner::counterpart(const Value& original) const { return state_->counterparts.lookup(&original); }

Result<Node*> Cloner::cloneNode(const Node& node, Graph& target, Node* position) {
  llvm::SmallVector<Value*, 8> inputs(node.inputs().begin(), node.inputs().end());
  for (Value*& input : inputs) {
    if (!input) continue;
    const Result<Value*> found = state_->lookUp(*input, target);
    if (!found) return found.status().within(node.place());
    input = *found;
  }
  GRAFT_ASSIGN(std::vector<Attribute> attributes, state_->cloneAttributes(node, target, *this));

  Node& copy = target.createNode(node.operatorName(), inputs, std::move(attributes), node.outputs().size());
  const auto& rename = state_->options.renameNode;
  if (!node.name().empty()) copy.setName(rename ? std::string_view(rename(node.name())) : node.name());
  copy.notes = node.notes;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (const Value* output = node.output(i)) {
      copy.output(i)->setName(state_->nameFor(*output, target.model()));
      state_->adopt(*output, *copy.output(i));
    } else {
      copy.omitOutput(i);
    }
  }
  target.insertBefore(position, copy);
  for (const Value* output : node.outputs())
    if (output) State::announce(*output, *copy.output(output->outputIndex()));
  return &copy;
}

Value& Cloner::cloneInitializer(const Value& initializer, Graph& target) {
  const std::string_view name = state_->nameFor(initializer, target.model());
  const SparseTensor* sparse = initializer.sparseInitializer();
  Value* copy = nullptr;
  if (target.function() && !target.parent()) {
    const Attribute data = sparse ? Attribute("sparse_value", std::make_shared<const SparseTensor>(*sparse))
                                  : Attribute("value", *initializer.initializer());
    Node& constant = target.createNode(Op::Constant, {}, {data});
    copy = constant.output();
    copy->setName(name);
    target.insertBefore(target.firstNode(), constant);
  } else {
    copy = &target.addInitializer(name, sparse ? sparse->values : *initializer.initializer());
    if (sparse) target.setInitializer(*copy, *sparse);
  }
  state_->adopt(initializer, *copy);
  State::announce(initializer, *copy);
  return *copy;
}

Status Cloner::cloneBody(const Graph& source, Graph& target, Node* position) {
  for (const Value* initializer : source.initializers())
    if (!initializer->isGraphInput()) cloneInitializer(*initializer, target);
  // The copies may land in `source` itself.
  std::vector<const Node*> nodes;
  nodes.reserve(source.nodeCount());
  for (const Node& node : source.nodes())
    nodes.push_back(&node);
  for (const Node* node : nodes)
    GRAFT_TRY(cloneNode(*node, target, position));
  return {};
}

Status Cloner::cloneGraph(const Graph& source, Graph& target) {
  target.name = source.name;
  target.notes = source.notes;
  for (const Value* input : source.inputs())
    state_->adopt(*input, target.addInput(state_->nameFor(*input, target.model())));
  for (const Value* initializer : source.initializers()) {
    if (initializer->isGraphInput())
      State::copyData(*initializer, *counterpart(*initializer));
    else
      cloneInitializer(*initializer, target);
  }
  for (const Node& node : source.nodes())
    GRAFT_TRY(cloneNode(node, target));
  for (Value* output : source.outputs()) {
    const Result<Value*> found = state_->lookUp(*output, target);
    if (!found) return found.status().within(source.place());
    if (!*found) return failure(source.place(), concat("its output ", quote(output->name()), " is omitted"));
    target.addOutput(**found);
  }
  return {};
}

Status Cloner::cloneFunction(const Function& function, Model& target) {
  Function* copy = target.addFunction(function.name());
  if (!copy) return failure(function.body().place(), "the model already has a function of this name");
  copy->setOpsets({function.opsets().begin(), function.opsets().end()});
  copy->notes = function.notes;
  GRAFT_TRY(cloneGraph(function.body(), copy->body()));
  for (const Attribute& parameter : function.parameters)
    GRAFT_TRY(State::cloneGraphsOf(copy->parameters.emplace_back(parameter), copy->body(), *this));
  return {};
}

std::unique_ptr<Model> cloneHeader(const Model& model) {
  auto copy = std::make_unique<Model>();
  copy->irVersion = model.irVersion;
  copy->producerName = model.producerName;
  copy->producerVersion = model.producerVersion;
  copy->domain = model.domain;
  copy->modelVersion = model.modelVersion;
  copy->notes = model.notes;
  copy->setOpsets({model.opsets().begin(), model.opsets().end()});
  return copy;
}

Result<std::unique_ptr<Model>> clone(const Model& model) {
  std::unique_ptr<Model> copy = cloneHeader(model);
  copy->trainingInfo = model.trainingInfo;
  Cloner cloner({.freshNames = false});
  for (const Function* function : model.functions())
    GRAFT_TRY(cloner.cloneFunction(*function, *copy));
  GRAFT_TRY(cloner.cloneGraph(model.graph(), copy->graph()));
  cloner.cloneExtensions(model, *copy);
  return copy;
}

void Cloner::cloneExtensions(const Model& source, Model& target) const {
  const auto counterpartOf = [&](const Value& original) { return counterpart(original); };
  for (const auto& extension : source.extensions())
    if (std::unique_ptr<Extension> copy = extension->cloneFor(target, counterpartOf))
      target.attach(std::move(copy));
}

} // namespace graft
