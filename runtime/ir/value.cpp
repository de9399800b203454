// Values and their use lists.

#include "graft/traversal.h"
#include "runtime/ir/storage.h"

namespace graft {

Graph& Use::graph() const { return isGraphOutput_ ? *owner_.graph : owner_.node->graph(); }

Node* Use::userIn(const Graph& graph) const {
  Node* node = user();
  for (const Graph* scope = &this->graph(); scope && scope != &graph; scope = scope->parent())
    node = scope->owner();
  return node;
}

void Use::set(Value* value) {
  Value* previous = value_;
  if (value == previous) return;
  const bool isLive = isGraphOutput_ || owner_.node->isLive();
  if (isLive) unlink();
  value_ = value;
  (isGraphOutput_ ? owner_.graph->outputs_[index_] : owner_.node->inputs_[index_]) = value;
  if (!isLive) return;
  link();
  graph().model().notify(&Listener::useChanged, *this, previous);
}

void Use::link() {
  if (!value_) return;
  if (!value_->isLive_ && value_->tensor_ && (!value_->producer_ || value_->producer_->isErased()))
    value_->graph_->admitConstant(*value_);
  Use*& first = value_->firstUse_;
  next_ = nullptr;
  if (first) {
    previous_ = first->previous_;
    previous_->next_ = this;
  } else {
    first = this;
  }
  first->previous_ = this;
  ++value_->useCount_;
  value_->outputUseCount_ += isGraphOutput_;
}

void Use::unlink() {
  if (!value_) return;
  Use*& first = value_->firstUse_;
  (next_ ? next_ : first)->previous_ = previous_;
  (first == this ? first : previous_->next_) = next_;
  next_ = previous_ = nullptr;
  --value_->useCount_;
  value_->outputUseCount_ -= isGraphOutput_;
}

void Value::dropName() {
  if (!name_.empty() && !std::exchange(isNameGiven_, false)) --NameTable::recordOf(name_).holders;
  name_ = {};
}

void Value::setName(std::string_view name) {
  if (name == name_ && !isNameGiven_) return;
  Model& model = graph_->model();
  dropName();
  if (!name.empty()) model.storage_->valueNames.give(name, NameTable::Map::hash(name), *this);
  model.revision_ += isLive_;
}

void Value::takeName(Value& donor) {
  const std::string_view name = donor.name_;
  if (name.empty() || &donor == this) return;
  Model& model = graph_->model();
  // Both names are in the table, so neither is looked up again.
  donor.dropName();
  donor.name_ = model.uniqueName(name);
  ++NameTable::recordOf(donor.name_).holders;
  model.revision_ += donor.isLive_;
  ++NameTable::recordOf(name).holders;
  adoptName(name);
}

void NameTable::give(std::string_view name, uint32_t hash, Value& value) {
  auto& entry = *names.try_emplace_with_hash(name, hash).first;
  ++entry.second.holders;
  value.name_ = entry.getKey();
}

void NameTable::moveName(Value& donor, Value& heir) {
  // An erased constant comes back if it is used again.
  if (donor.tensor_ || donor.name_.empty() || donor.isNameGiven_) return heir.takeName(donor);
  donor.isNameGiven_ = true;
  heir.adoptName(donor.name_);
}

void NameTable::renameIfAlive(Value& donor) {
  if (donor.isNameGiven_ && donor.isLive_) donor.setName(donor.graph_->model().uniqueName(donor.name_));
}

void Value::adoptName(std::string_view name) {
  Model& model = graph_->model();
  dropName();
  name_ = name;
  model.revision_ += isLive_;
  if (!graph_->mayHoldSubgraphs() || NameTable::recordOf(name).holders == 1) return;

  // A subgraph may use a name that the enclosing graph defines only later, and this value may come earlier.
  const auto renameClashes = [&](std::span<Value* const> values) {
    for (Value* value : values)
      if (value && value->graph_ != graph_ && value->name_ == name) value->setName(model.uniqueName(name));
  };
  const auto renameSources = [&](Graph& graph) {
    renameClashes(graph.inputs());
    renameClashes(graph.initializers());
  };
  walk(*graph_, [&](Node& node) { renameClashes(node.outputs()); }, {.enter = renameSources});
}

void Value::setType(std::optional<Type> type) {
  if (type_ ? type == *type_ : !type) return;
  type_ = type ? std::make_unique<const Type>(*std::move(type)) : nullptr;
  if (!isLive_) return;
  if (producer_)
    ++graph_->model().revision_;
  else
    graph_->model().notify(&Listener::sourceChanged, *this);
}

bool Value::isFixedInput() const {
  return graph_->model().irVersion < 4 && graph_ == &graph_->model().graph();
}

} // namespace graft
