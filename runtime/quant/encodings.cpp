#include "runtime/quant/encodings.h"

#include "runtime/ops/derivation.h"
#include "runtime/quant/trace.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::quant {
namespace {

/// Whether `value` is computed from `source` within a few nodes, as the result of a pattern is.
bool isComputedFrom(const Value& value, const Value& source) {
  constexpr size_t budget = 64;
  std::vector<const Value*> reached{&value};
  for (size_t i = 0; i < reached.size() && i < budget; ++i) {
    if (!reached[i] || !reached[i]->producer()) continue;
    const auto inputs = reached[i]->producer()->inputs();
    if (std::ranges::find(inputs, &source) != inputs.end()) return true;
    reached.insert(reached.end(), inputs.begin(), inputs.end());
  }
  return false;
}

/// Whether nothing sees `source` but through `value`, so that it does not matter which of them is rounded.
bool isSeenOnlyThrough(const Value& source, const Value& value) {
  const Node* node = value.producer();
  if (!node || source.isGraphInput()) return false;
  for (const Use& use : source.uses())
    if (use.user() != node) return false;
  return std::ranges::none_of(node->outputs(),
                              [&](Value* other) { return other && other != &value && other->isUsed(); });
}

/// An entry that descends from `origin`.
std::optional<Entry> withEncoding(const Entry& origin, std::optional<Encoding> encoding) {
  if (!encoding) return std::nullopt;
  if (*encoding == *origin.encoding) return origin;
  return Entry{std::make_shared<Encoding>(std::move(*encoding)), origin.section, origin.source};
}

} // namespace

Encodings::Encodings(Model& model, std::shared_ptr<const Document> document,
                     std::span<const BoundEntry> entries)
    : document_(std::move(document)), firstNewId_(model.valueIdLimit()) {
  for (const BoundEntry& bound : entries)
    entries_[bound.value] = bound;
}

const Entry* Encodings::entryOf(const Value& value) const {
  const auto found = entries_.find(&value);
  return found == entries_.end() ? nullptr : &found->second.entry;
}

const Encoding* Encodings::find(const Value& value) const {
  const Entry* entry = entryOf(value);
  return entry ? entry->encoding.get() : nullptr;
}

std::vector<BoundEntry> Encodings::entries() const {
  std::vector<BoundEntry> live;
  for (const auto& [value, bound] : entries_)
    if (value->isLive()) live.push_back(bound);
  std::ranges::sort(live, {}, [](const BoundEntry& bound) { return bound.value->id(); });
  return live;
}

Status Encodings::checkIntact() const {
  for (const auto& [value, fault] : faults_)
    if (value->isLive())
      return failure(document_->source.path(), concat("tensor ", quote(value->name()), ' ', fault));
  return {};
}

Result<std::string> Encodings::serialize() const {
  GRAFT_TRY(checkIntact());
  return writeDocument(*document_, entries());
}

std::optional<Entry> Encodings::derive(const Value& derived, const Value& origin,
                                       const Derivation& how) const {
  const Entry& entry = *entryOf(origin);
  const Encoding& encoding = *entry.encoding;
  if (encoding.isPerTensor()) return entry;
  switch (how.kind) {
  case Derivation::Kind::Slice: return withEncoding(entry, sliced(encoding, how.axis, how.begin, how.end));
  case Derivation::Kind::Transpose: return withEncoding(entry, transposed(encoding, how.permutation));
  case Derivation::Kind::Copy: break;
  }
  const std::optional<Sizes> sizes = sizesOf(derived);
  if (sizes == sizesOf(origin)) return entry;
  return sizes ? withEncoding(entry, reshaped(encoding, *sizes)) : std::nullopt;
}

std::optional<Entry> Encodings::join(std::span<Value* const> parts, int64_t axis, bool isNewAxis) const {
  std::vector<Encoding> encodings;
  encodings.reserve(parts.size());
  std::vector<Part> pieces;
  for (const Value* part : parts) {
    if (!part || !find(*part)) return std::nullopt;
    Encoding& encoding = encodings.emplace_back(*find(*part));
    Sizes sizes = sizesOf(*part).value_or(Sizes());
    if (isNewAxis) sizes.insert(sizes.begin(), 1);
    if (isNewAxis && !encoding.isPerTensor()) encoding.grid.insert(encoding.grid.begin(), Extent{1});
    pieces.push_back({&encoding, std::move(sizes)});
  }
  return withEncoding(*entryOf(*parts[0]), concatenated(pieces, axis));
}

bool Encodings::allowsDeriving(const Value& derived, const Value& origin, const Derivation& how) const {
  return !find(origin) || derive(derived, origin, how);
}

Status Encodings::markStacked(Value& stack, std::span<Value* const> parts) {
  if (std::ranges::none_of(parts, [&](const Value* part) { return find(*part); })) return {};
  const std::optional<Entry> entry = join(parts, 0, true);
  if (!entry)
    return failure(document_->source.path(),
                   concat("cannot join ",
                          graft::join(parts, ", ", [](const Value* part) { return quote(part->name()); }),
                          ": they are not all encoded with one type and width"));
  assign(stack, *entry);
  return {};
}

bool Encodings::allowsReplacing(const Value& old, const Value& replacement) const {
  const Encoding* before = find(old);
  const Encoding* after = find(replacement);
  if (before && after) return *before == *after;
  if (!before && !after) return true;
  if (!replacement.isLive() || (!replacement.isUsed() && replacement.id() >= firstNewId_)) return true;
  // A value that passes an encoded one on holds rounded numbers already; a twin of that one does not.
  return after ? isComputedFrom(old, replacement) : isSeenOnlyThrough(replacement, old);
}

bool Encodings::readsEncoded(const Node& node) const {
  return !hasTrait(node.op(), Trait::ShapeReader) &&
         std::ranges::any_of(node.inputs(), [&](const Value* input) { return input && find(*input); });
}

std::optional<Entry> Encodings::carriedThrough(const Node& node, size_t output, const Value& constant) const {
  const Value* origin = node.input(0);
  if (!origin || !find(*origin)) return std::nullopt;
  if (node.is(Op::Concat)) {
    // Back ends treat a weight with one scale differently from one with many, so folding keeps the kind.
    const bool isPerTensor = find(*origin)->isPerTensor();
    std::optional<Entry> joined = join(node.inputs(), node.intAttribute("axis").value_or(0), false);
    return joined && joined->encoding->isPerTensor() == isPerTensor ? joined : std::nullopt;
  }
  const std::optional<Derivation> how = ops::derivationOf(node, output);
  return how ? derive(constant, *origin, *how) : std::nullopt;
}

bool Encodings::allowsFolding(const Node& node, std::span<Value* const> constants) const {
  if (!readsEncoded(node)) return true;
  for (size_t i = 0; i < constants.size(); ++i) {
    const Value* output = node.output(i);
    if (!constants[i] || !output) continue;
    const std::optional<Entry> carried = carriedThrough(node, i, *constants[i]);
    if (!carried) return false;
    if (const Encoding* own = find(*output); own && *own != *carried->encoding) return false;
    if (output->isUsed() && !writeEntry(*document_, *carried, *output)) return false;
  }
  return true;
}

void Encodings::assign(Value& value, const Entry& entry) {
  const auto [slot, isNew] = entries_.try_emplace(&value, BoundEntry{&value, entry});
  if (!isNew && *slot->second.entry.encoding != *entry.encoding)
    faults_[&value] = "stands for tensors whose encodings differ";
}

void Encodings::valueReplaced(Value& old, Value& replacement) {
  if (const Entry* entry = entryOf(old)) assign(replacement, Entry(*entry));
  inheritFault(replacement, old);
}

void Encodings::valueDerived(Value& derived, Value& origin, const Derivation& how) {
  inheritFault(derived, origin);
  if (!find(origin)) return;
  if (const std::optional<Entry> entry = derive(derived, origin, how))
    assign(derived, *entry);
  else
    faults_[&derived] =
        concat("comes from ", quote(origin.name()), ", whose encoding does not fit its new shape");
}

void Encodings::inheritFault(const Value& heir, const Value& origin) {
  if (std::string fault = faults_.lookup(&origin); !fault.empty()) faults_[&heir] = std::move(fault);
}

void Encodings::nodeFolded(Node& node, std::span<Value* const> constants) {
  if (!readsEncoded(node)) return;
  for (size_t i = 0; i < constants.size(); ++i) {
    if (!constants[i]) continue;
    if (const std::optional<Entry> carried = carriedThrough(node, i, *constants[i]))
      assign(*constants[i], *carried);
    else
      faults_[constants[i]] = "was computed from the numbers of an encoded tensor";
  }
}

std::unique_ptr<Extension> Encodings::cloneFor(Model& clone,
                                               FunctionRef<Value*(const Value&)> counterpart) const {
  std::vector<BoundEntry> copies;
  for (const auto& [value, entry] : entries())
    if (Value* copy = counterpart(*value)) copies.push_back({copy, entry});
  auto cloned = std::make_unique<Encodings>(clone, document_, copies);
  for (const auto& [value, fault] : faults_)
    if (const Value* copy = value->isLive() ? counterpart(*value) : nullptr) cloned->faults_[copy] = fault;
  return cloned;
}

Status markStacked(Value& stack, std::span<Value* const> parts) {
  const Model& model = stack.graph().model();
  if (auto* encodings = model.extension<Encodings>()) GRAFT_TRY(encodings->markStacked(stack, parts));
  if (auto* trace = model.extension<Trace>()) trace->markStacked(stack, parts);
  return {};
}

bool haveSameEncoding(const Value& a, const Value& b) {
  const auto* encodings = a.graph().model().extension<Encodings>();
  const Encoding* first = encodings ? encodings->find(a) : nullptr;
  const Encoding* second = encodings ? encodings->find(b) : nullptr;
  return first && second ? *first == *second : first == second;
}

} // namespace graft::quant
