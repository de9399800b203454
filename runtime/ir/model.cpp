#include "graft/traversal.h"
#include "runtime/ir/passive_extension.h"
#include "runtime/ir/storage.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {
namespace {

std::string keyOf(const OperatorName& name) {
  return concat(name.domain.size(), ' ', name.type.size(), ' ', name.domain, name.type, name.overload);
}

/// ONNX Runtime refuses to load an integer division by a constant zero, even in a branch that never runs.
bool wouldBeZeroDivisor(const Value& old, const Value& replacement) {
  const Tensor* constant = replacement.constant();
  if (!constant || !isInteger(constant->elementType()) || old.constant()) return false;
  for (const Use& use : old.uses()) {
    if (use.index() != 1 || !use.user() || !(use.user()->is(Op::Div) || use.user()->is(Op::Mod))) continue;
    const auto numbers = constant->toDoubles();
    return !numbers || std::ranges::find(*numbers, 0) != numbers->end();
  }
  return false;
}

} // namespace

Function::Function(detail::ModelKey key, Model& model, const OperatorName& name)
    : name_(&name), body_(new (model.storage_->graphs.Allocate()) Graph(key, model, this, nullptr)) {}

void Function::setOpsets(std::vector<OpsetImport> opsets) {
  if (opsets == opsets_) return;
  opsets_ = std::move(opsets);
  Model::resolveSchemas(*body_);
}

NameTable& NameTable::of(Model& model) { return model.storage_->valueNames; }

Model::Model()
    : storage_(std::make_unique<Storage>()),
      graph_(new (storage_->graphs.Allocate()) Graph({}, *this, nullptr, nullptr)) {}

// An extension's destructor may still look at the IR.
Model::~Model() { extensions_.clear(); }

void Model::setOpsets(std::vector<OpsetImport> opsets) {
  if (opsets == opsets_) return;
  opsets_ = std::move(opsets);
  storage_->defaultOpset.reset();
  storage_->otherOpsets.clear();
  for (const OpsetImport& opset : opsets_)
    storage_->noteImport(opset);
  resolveSchemas(*graph_);
  for (Function* function : functions())
    resolveSchemas(function->body());
}

void Model::resolveSchemas(Graph& graph) {
  ++graph.model().revision_;
  walk(graph, [](Node& node) {
    const OpSchema* before = node.schema();
    node.resolveSchema();
    if (node.schema() != before) node.attributesChanged();
  });
}

const OperatorName& Model::intern(const OperatorName& name) {
  const OperatorName*& interned = name.op == Op::Unknown
                                      ? storage_->otherOperators[keyOf(name)]
                                      : storage_->standardOperators[static_cast<size_t>(name.op)];
  if (!interned)
    interned = new (storage_->arena.Allocate<OperatorName>())
        OperatorName(storage_->copy(name.domain), storage_->copy(name.type), storage_->copy(name.overload));
  return *interned;
}

std::vector<Function*> Model::functions() const {
  std::erase_if(storage_->functions, [&](Function* function) {
    return storage_->liveFunctions.lookup(&function->name()) != function;
  });
  return storage_->functions;
}

Function* Model::findFunction(const OperatorName& name) const {
  return storage_->liveFunctions.lookup(name.op == Op::Unknown
                                            ? storage_->otherOperators.lookup(keyOf(name))
                                            : storage_->standardOperators[static_cast<size_t>(name.op)]);
}

Function* Model::addFunction(const OperatorName& name) {
  const OperatorName& interned = intern(name);
  Function*& function = storage_->liveFunctions[&interned];
  if (function) return nullptr;
  function = new (storage_->functionPool.Allocate()) Function({}, *this, interned);
  storage_->functions.push_back(function);
  ++revision_;
  return function;
}

void Model::removeFunction(Function& function) {
  storage_->liveFunctions.erase(&function.name());
  function.body().clear();
  ++revision_;
}

std::string_view Model::uniqueName(std::string_view hint) {
  if (hint.empty()) hint = "value";
  auto [entry, isNew] = storage_->valueNames.names.try_emplace(hint);
  uint32_t& suffix = entry->second.lastSuffix;
  while (!isNew)
    std::tie(entry, isNew) = storage_->valueNames.names.try_emplace(concat(hint, '_', ++suffix));
  return entry->getKey();
}

size_t Model::nodeIdLimit() const { return storage_->nodes.size(); }
size_t Model::valueIdLimit() const { return storage_->values.size(); }

void Model::addListener(Listener& listener) { listeners_.push_back(&listener); }
void Model::removeListener(Listener& listener) { std::erase(listeners_, &listener); }

void Model::markDerived(Value& derived, Value& origin, const Derivation& how) {
  for (Listener* listener : listeners_)
    listener->valueDerived(derived, origin, how);
}

void Model::markFolded(Node& node, std::span<Value* const> constants) {
  for (Listener* listener : listeners_)
    listener->nodeFolded(node, constants);
}

Extension& Model::attachExtension(std::unique_ptr<Extension> extension) {
  if (!dynamic_cast<PassiveExtension*>(extension.get())) addListener(*extension);
  return *extensions_.emplace_back(std::move(extension));
}

void Model::detach(Extension& extension) {
  removeListener(extension);
  std::erase_if(extensions_, [&](const auto& owned) { return owned.get() == &extension; });
}

bool Model::allowsReplacing(const Value& old, const Value& replacement) const {
  if (wouldBeZeroDivisor(old, replacement)) return false;
  return std::ranges::all_of(
      extensions_, [&](const auto& extension) { return extension->allowsReplacing(old, replacement); });
}

bool Model::allowsAbsorbing(const Value& value) const {
  return std::ranges::all_of(extensions_,
                             [&](const auto& extension) { return extension->allowsAbsorbing(value); });
}

bool Model::allowsFolding(const Node& node, std::span<Value* const> constants) const {
  for (size_t position = 0; position < constants.size(); ++position)
    if (constants[position] && node.output(position) &&
        wouldBeZeroDivisor(*node.output(position), *constants[position]))
      return false;
  return std::ranges::all_of(
      extensions_, [&](const auto& extension) { return extension->allowsFolding(node, constants); });
}

} // namespace graft
