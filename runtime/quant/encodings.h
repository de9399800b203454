// The encodings of a model. Passes that only ask the model's vetoes and mark what they derive need nothing
// here.
#pragma once

#include "graft/model.h"
#include "runtime/quant/document.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>

namespace graft::quant {

/// The consumers of an encoded value see it rounded. A change is allowed if they all still see the same
/// numbers.
class Encodings final : public Extension {
public:
  Encodings(Model& model, std::shared_ptr<const Document> document, std::span<const BoundEntry> entries);

  /// Null if the value has none.
  const Encoding* find(const Value& value) const;
  /// Of live values, oldest first.
  std::vector<BoundEntry> entries() const;
  /// Fails if a pass has made an encoding wrong.
  Status checkIntact() const;
  Result<std::string> serialize() const;

  /// Whether Model::markDerived() can carry the encoding of `origin`, if it has one, over to `derived`. Where
  /// it cannot and is called anyway, serialize() fails.
  bool allowsDeriving(const Value& derived, const Value& origin, const Derivation& how) const;

  Status markStacked(Value& stack, std::span<Value* const> parts);

  bool allowsReplacing(const Value& old, const Value& replacement) const override;
  bool allowsAbsorbing(const Value& value) const override { return !find(value); }
  bool allowsFolding(const Node& node, std::span<Value* const> constants) const override;

  void valueReplaced(Value& old, Value& replacement) override;
  void valueDerived(Value& derived, Value& origin, const Derivation& how) override;
  void nodeFolded(Node& node, std::span<Value* const> constants) override;
  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> counterpart) const override;

private:
  const Entry* entryOf(const Value& value) const;
  std::optional<Entry> derive(const Value& derived, const Value& origin, const Derivation& how) const;
  std::optional<Entry> join(std::span<Value* const> parts, int64_t axis, bool isNewAxis) const;
  bool readsEncoded(const Node& node) const;
  /// What an output of a node that reads an encoded value inherits, if the node only moves elements.
  std::optional<Entry> carriedThrough(const Node& node, size_t output, const Value& constant) const;
  void assign(Value& value, const Entry& entry);
  void inheritFault(const Value& heir, const Value& origin);

  std::shared_ptr<const Document> document_;
  llvm::DenseMap<const Value*, BoundEntry> entries_;
  /// Values whose encoding a pass has made wrong without asking, and how.
  llvm::MapVector<const Value*, std::string> faults_;
  /// Values from this id on were made after the encodings were attached.
  size_t firstNewId_;
};

/// Gives `stack`, which holds `parts` along a new first axis, their encodings, and tells the trace. Fails,
/// with nothing changed, if only some parts are encoded or their types differ. Any model will do.
Status markStacked(Value& stack, std::span<Value* const> parts);

/// Whether neither value is encoded or both are alike, so that one tensor can stand for both.
bool haveSameEncoding(const Value& a, const Value& b);

} // namespace graft::quant
