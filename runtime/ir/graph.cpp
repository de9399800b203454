#include "runtime/ir/storage.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {
namespace {

/// The distance between the order numbers of appended nodes.
constexpr uint64_t orderStride = uint64_t{1} << 32;

std::optional<int64_t> versionIn(std::span<const OpsetImport> opsets, std::string_view domain) {
  for (const OpsetImport& opset : opsets)
    if (opset.domain == domain) return opset.version;
  return std::nullopt;
}

/// Weights are listed last, so removing them last first takes linear time.
void eraseFromBack(std::vector<Value*>& values, const Value& value) {
  const auto found = std::find(values.rbegin(), values.rend(), &value);
  if (found != values.rend()) values.erase(std::prev(found.base()));
}

} // namespace

bool Graph::encloses(const Graph& other) const {
  const Graph* scope = &other;
  while (scope && scope != this)
    scope = scope->parent_;
  return scope != nullptr;
}

int64_t Graph::opset(std::string_view domain) const {
  if (function_)
    if (const auto version = versionIn(function_->opsets_, domain)) return *version;
  const Model::Storage& storage = *model_->storage_;
  return domain.empty() ? storage.defaultOpset.value_or(0) : storage.otherOpsets.lookup(domain);
}

void Graph::importOpset(std::string_view domain, int64_t version) {
  version = versionIn(model_->opsets_, domain).value_or(version);
  for (auto* opsets : {&model_->opsets_, function_ ? &function_->opsets_ : nullptr}) {
    if (!opsets || versionIn(*opsets, domain)) continue;
    opsets->push_back({std::string(domain), version});
    model_->storage_->noteImport(opsets->back());
    ++model_->revision_;
  }
}

std::string Graph::place() const {
  if (owner_) {
    for (const Attribute& attribute : owner_->attributes())
      if (std::ranges::find(attribute.graphs(), this) != attribute.graphs().end())
        return concat(printable(attribute.name), " of ", owner_->place());
  }
  if (parent_) return concat("graph ", quote(name));
  return function_ ? concat("function ", function_->name().str()) : "";
}

// Values

Value& Graph::createValue(void* place) {
  Model::Storage& storage = *model_->storage_;
  if (!place) place = storage.pool.allocate<Value>();
  return *storage.values.emplace_back(new (place) Value({}, *this, storage.values.size()));
}

void Graph::admit(Value& value, std::string_view nameHint) {
  if (value.name_.empty()) {
    value.name_ = model_->uniqueName(nameHint);
    ++NameTable::recordOf(value.name_).holders;
  }
  value.graph_ = this;
  value.isLive_ = true;
  ++model_->revision_;
}

void Graph::retire(Value& value) {
  value.isLive_ = value.isInput_ = value.isInitializer_ = false;
  ++model_->revision_;
}

Value& Graph::addInput(std::string_view name, std::optional<Type> type) {
  Value& value = createValue();
  value.setName(name);
  value.setType(std::move(type));
  value.isInput_ = true;
  inputs_.push_back(&value);
  admit(value, "input");
  return value;
}

void Graph::addInput(Value& initializer) {
  if (initializer.isInput_) return;
  if (const Tensor* tensor = initializer.initializer(); tensor && !initializer.type_) {
    DeclaredShape shape;
    for (const int64_t size : tensor->dims())
      shape.push_back({size});
    initializer.type_ = std::make_unique<const Type>(Type::tensor(tensor->elementType(), std::move(shape)));
  }
  initializer.isInput_ = true;
  inputs_.push_back(&initializer);
  model_->notify(&Listener::sourceChanged, initializer);
}

bool Graph::removeInput(Value& input) {
  if (!input.isInitializer_ && input.isUsed()) return false;
  eraseFromBack(inputs_, input);
  input.isInput_ = false;
  if (input.isInitializer_)
    model_->notify(&Listener::sourceChanged, input);
  else
    retire(input);
  return true;
}

std::vector<Value*> Graph::initializers() const {
  // A value that left and came back is listed twice.
  std::erase_if(initializers_, [&](Value* value) {
    return !value->isInitializer_ || value->graph_ != this || std::exchange(value->isListed_, true);
  });
  for (Value* value : initializers_)
    value->isListed_ = false;
  return initializers_;
}

Value& Graph::addInitializer(std::string_view name, Tensor tensor) {
  Value& value = constant(std::move(tensor));
  value.setName(name);
  value.isInitializer_ = true;
  initializers_.push_back(&value);
  admit(value, "constant");
  return value;
}

void Graph::setInitializer(Value& value, Tensor tensor) {
  value.tensor_ = std::move(tensor);
  if (value.tensor_) value.sparse_ = nullptr;
  if (!std::exchange(value.isInitializer_, true)) initializers_.push_back(&value);
  model_->notify(&Listener::sourceChanged, value);
}

void Graph::setInitializer(Value& value, SparseTensor tensor) {
  value.sparse_ = std::make_unique<const SparseTensor>(std::move(tensor));
  setInitializer(value, Tensor());
}

bool Graph::removeInitializer(Value& initializer) {
  if (initializer.isInput_ && !initializer.isFixedInput()) {
    initializer.isInitializer_ = false;
    initializer.tensor_ = {};
    initializer.sparse_ = nullptr;
    model_->notify(&Listener::sourceChanged, initializer);
    return true;
  }
  if (initializer.isUsed()) return false;
  if (initializer.isInput_) eraseFromBack(inputs_, initializer);
  retire(initializer);
  return true;
}

void Graph::adoptInitializer(Value& initializer) {
  initializer.graph_ = this;
  initializers_.push_back(&initializer);
  ++model_->revision_;
}

Value& Graph::constant(Tensor tensor) {
  Value& value = createValue();
  value.tensor_ = std::move(tensor);
  return value;
}

void Graph::admitConstant(Value& constant) {
  if (function_) {
    Node& node = createNode(Op::Constant, {}, {Attribute("value", constant.tensor_)});
    node.outputs_[0] = &constant;
    constant.producer_ = &node;
    insertBefore(first_, node);
    return;
  }
  // Before IR version 4 an initializer must be an input, and only the main graph can take another.
  const bool mustBeInput = model_->irVersion < 4;
  Graph& home = mustBeInput ? model_->graph() : *this;
  constant.producer_ = nullptr;
  constant.isInitializer_ = true;
  home.initializers_.push_back(&constant);
  home.admit(constant, "constant");
  if (mustBeInput) home.addInput(constant);
}

// Outputs

void Graph::addOutput(Value& value) {
  Use& use = *model_->storage_->allocate<Use>(1);
  use.owner_.graph = this;
  use.index_ = outputs_.size();
  use.isGraphOutput_ = true;
  outputs_.push_back(nullptr);
  outputUses_.push_back(&use);
  use.set(&value);
}

void Graph::setOutput(size_t position, Value& value) { outputUses_[position]->set(&value); }

void Graph::removeOutput(size_t position) {
  Use& use = *outputUses_[position];
  use.unlink();
  Value* previous = std::exchange(use.value_, nullptr);
  outputs_.erase(outputs_.begin() + position);
  outputUses_.erase(outputUses_.begin() + position);
  for (; position < outputUses_.size(); ++position)
    outputUses_[position]->index_ = position;
  model_->notify(&Listener::useChanged, use, previous);
}

// Nodes

Node& Graph::allocateNode(const OperatorName& interned, std::span<Value* const> inputs, size_t outputCount) {
  Model::Storage& storage = *model_->storage_;
  NodeCell& cell = storage.allocateCell(interned.op);
  Node& node = *storage.nodes.emplace_back(new (cell.node) Node({}, *this, storage.nodes.size(), interned));
  if (outputCount > 1) node.outputs_ = storage.allocate<Value*>(outputCount);
  node.outputCount_ = outputCount;
  for (size_t position = 0; position < outputCount; ++position) {
    Value& output = createValue(position == 0 ? cell.result : nullptr);
    output.producer_ = &node;
    output.outputIndex_ = position;
    node.outputs_[position] = &output;
  }

  node.inputs_ = inputs.size() <= std::size(cell.inputs) ? std::end(cell.inputs) - inputs.size()
                                                         : storage.allocate<Value*>(inputs.size());
  node.uses_ = inputs.size() <= std::size(cell.uses) ? cell.uses : storage.allocate<Use>(inputs.size());
  node.inputCount_ = inputs.size();
  for (size_t position = 0; position < inputs.size(); ++position) {
    Use& use = node.uses_[position];
    use.owner_.node = &node;
    use.index_ = position;
    use.value_ = node.inputs_[position] = inputs[position];
  }
  return node;
}

Node& Graph::createNode(const OperatorName& name, std::span<Value* const> inputs,
                        std::vector<Attribute> attributes, size_t outputCount) {
  Node& node = allocateNode(model_->intern(name), inputs, outputCount);
  node.resolveSchema();
  if (attributes.empty()) return node;
  node.attributes_ = std::make_shared<std::vector<Attribute>>(std::move(attributes));
  node.attributesChanged();
  return node;
}

Node& Graph::createNodeLike(const Node& other, std::span<Value* const> inputs) {
  Node& node = allocateNode(*other.operatorName_, inputs, other.outputCount_);
  node.op_ = other.op_;
  node.schema_ = other.schema_;
  node.attributes_ = other.attributes_;
  if (!node.is(Op::Constant) || !node.output()) return node;
  if (other.output())
    node.output()->tensor_ = other.output()->tensor_;
  else
    node.attributesChanged();
  return node;
}

Graph& Graph::createSubgraph() {
  return *new (model_->storage_->graphs.Allocate()) Graph({}, *model_, function_, this);
}

void Graph::insertBefore(Node* position, Node& node) {
  if (position == &node) return;
  if (node.isDraft()) {
    // First the uses, since a draft constant may put its own node at the front.
    for (Use& use : std::span(node.uses_, node.inputCount_))
      use.link();
  } else {
    node.graph_->unlink(node);
  }
  const bool changesGraph = std::exchange(node.graph_, this) != this;
  linkBefore(position, node);
  for (Value* output : node.outputs())
    if (output) admit(*output, node.operatorName().type);
  ++model_->revision_;
  if (changesGraph) node.attributesChanged();
  if (std::exchange(node.state_, Node::State::Live) == Node::State::Draft)
    model_->notify(&Listener::nodeInserted, node);
}

void Graph::linkBefore(Node* position, Node& node) {
  node.next_ = position;
  node.previous_ = position ? position->previous_ : last_;
  (node.previous_ ? node.previous_->next_ : first_) = &node;
  (position ? position->previous_ : last_) = &node;
  ++nodeCount_;
  ++operatorCounts_[static_cast<size_t>(node.operatorName().op)];

  const uint64_t low = node.previous_ ? node.previous_->order_ : 0;
  node.order_ = low + (position ? (position->order_ - low) / 2 : orderStride);
  if (node.order_ == low) renumberFrom(node);
}

// Dietz and Sleator's scheme: spread out the shortest run of n nodes whose numbers span more than n², which
// takes amortized O(log n).
void Graph::renumberFrom(Node& node) {
  const uint64_t low = node.previous_ ? node.previous_->order_ : 0;
  uint64_t gaps = 2;
  Node* end = node.next_;
  for (; end && end->order_ - low <= gaps * gaps; end = end->next_)
    ++gaps;
  const uint64_t step = end ? (end->order_ - low) / gaps : orderStride;
  uint64_t order = low;
  for (Node* each = &node; each != end; each = each->next_)
    each->order_ = order += step;
}

/// The node keeps its own links, for a loop that has it in hand.
void Graph::unlink(Node& node) {
  (node.previous_ ? node.previous_->next_ : first_) = node.next_;
  (node.next_ ? node.next_->previous_ : last_) = node.previous_;
  --nodeCount_;
  --operatorCounts_[static_cast<size_t>(node.operatorName().op)];
}

bool Graph::erase(Node& node) {
  if (std::ranges::any_of(node.outputs(), [](Value* output) { return output && output->isUsed(); }))
    return false;
  if (node.isLive()) discard(node);
  return true;
}

void Graph::discard(Node& node) {
  // Another node may have taken one over.
  if (node.hasSubgraphs())
    for (Graph* subgraph : node.subgraphs())
      if (subgraph->owner_ == &node) subgraph->clear();
  for (Use& use : std::span(node.uses_, node.inputCount_))
    use.unlink();
  for (Value* output : node.outputs())
    if (output) retire(*output);
  unlink(node);
  node.state_ = Node::State::Erased;
  model_->notify(&Listener::nodeErased, node);
}

void Graph::clear() {
  while (!outputs_.empty())
    removeOutput(outputs_.size() - 1);
  while (last_)
    discard(*last_);
  for (Value* value : initializers())
    retire(*value);
  for (Value* value : std::exchange(inputs_, {}))
    retire(*value);
}

} // namespace graft
