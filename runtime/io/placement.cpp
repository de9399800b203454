#include "runtime/io/placement.h"

#include "graft/traversal.h"
#include "runtime/io/fields.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::io {
namespace {

/// In wire format. Empty without a node.
std::string placementOf(const Node* node) {
  std::string placement;
  if (!node || node->notes.empty()) return placement;
  for (FieldReader field(node->notes->otherFields); field.next();)
    if (field.tag() == fields::node::deviceConfigurations) placement += field.whole();
  return placement;
}

std::vector<std::string_view> shardedNamesOf(const Node& node) {
  std::vector<std::string_view> names;
  for (FieldReader field(node.notes->otherFields); field.next();)
    if (field.tag() == fields::node::deviceConfigurations)
      for (FieldReader part(field.bytes()); part.next();)
        if (part.tag() == fields::device::shardingSpec)
          names.push_back(findField(part.bytes(), fields::sharding::tensorName));
  return names;
}

class Placement final : public Extension {
public:
  explicit Placement(const Model& model) {
    walk(model, [&](const Node& node) {
      const std::vector<std::string_view> names = shardedNamesOf(node);
      if (names.empty()) return;
      pinned_.insert_range(node.outputs());
      for (const Value* input : node.inputs())
        if (input && llvm::is_contained(names, input->name())) pinned_.insert(input);
    });
    pinned_.erase(nullptr);
  }

  bool allowsReplacing(const Value& old, const Value& replacement) const override {
    if (pinned_.contains(&old)) return false;
    const bool isNew = !replacement.isLive() || unplaced_.contains(replacement.producer());
    return isNew || replacement.constant() ||
           placementOf(old.producer()) == placementOf(replacement.producer());
  }

  bool allowsAbsorbing(const Value& value) const override {
    if (pinned_.contains(&value)) return false;
    if (!value.producer() || value.constant()) return true;
    for (const Use& use : value.uses())
      if (use.user() && !haveSamePlacement(*use.user(), *value.producer())) return false;
    return true;
  }

  bool allowsFolding(const Node& node, std::span<Value* const> /*constants*/) const override {
    return llvm::none_of(node.outputs(), [&](const Value* output) { return pinned_.contains(output); });
  }

  void nodeInserted(Node& node) override { unplaced_.insert(&node); }

  void valueReplaced(Value& old, Value& replacement) override {
    if (pinned_.contains(&old)) pinned_.insert(&replacement);
    const std::string placement = placementOf(old.producer());
    for (std::vector<Node*> pending{replacement.producer()}; !pending.empty();) {
      Node* node = pending.back();
      pending.pop_back();
      if (!unplaced_.erase(node)) continue;
      forEachOperand(*node, [&](const Value& operand) { pending.push_back(operand.producer()); });
      if (!placementOf(node).empty()) continue;
      Notes::Contents notes = *node->notes;
      notes.otherFields += placement;
      node->notes = Notes(std::move(notes));
    }
  }

  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> /*counterpart*/) const override {
    return std::make_unique<Placement>(clone);
  }

private:
  /// The tensors that a sharding spec names, and the results of the nodes that have one.
  llvm::DenseSet<const Value*> pinned_;
  /// New nodes whose results have not yet replaced anything.
  llvm::DenseSet<const Node*> unplaced_;
};

} // namespace

bool haveSamePlacement(const Node& a, const Node& b) { return placementOf(&a) == placementOf(&b); }

void protectPlacement(Model& model) { model.attach(std::make_unique<Placement>(model)); }

} // namespace graft::io
