// Sequences and optionals.
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

using ItemVector = llvm::SmallVector<const Facts*>;

const Facts& containedIn(const Facts& container) {
  return container.contained ? *container.contained : FactStore::nothing;
}

/// A sequence holds only tensors, which also keeps facts from nesting without end.
const Facts& itemFrom(const Facts& facts) { return facts.isTensor() ? facts : FactStore::nothing; }

void setItems(Inference& call, ElementType type, const ItemVector& items) {
  call.setFacts(0, call.store().sequence(type, items));
}

/// Where an input points among the items of the first. Omitted, it is the last place.
std::optional<size_t> positionIn(const Inference& call, size_t input, bool mayBeEnd) {
  if (!call.input(0).items) return std::nullopt;
  const int64_t count = std::ssize(*call.input(0).items), last = mayBeEnd ? count : count - 1;
  const std::optional<int64_t> given = call.has(input) ? call.scalar(input).asStatic() : last;
  if (!given || *given < -count || *given > last || last < 0) return std::nullopt;
  return *given < 0 ? *given + count : *given;
}

void inferConstruct(Inference& call) {
  ItemVector items;
  for (size_t i = 0; i < call.inputCount(); ++i)
    items.push_back(&itemFrom(call.input(i)));
  setItems(call, ElementType::Undefined, items);
}

void inferEmpty(Inference& call) {
  call.setTypeFrom("dtype", ElementType::Float);
  setItems(call, call.outputType(), {});
}

void inferAt(Inference& call) {
  const std::optional<size_t> position = positionIn(call, 1, false);
  call.setFacts(0, position ? *(*call.input(0).items)[*position] : containedIn(call.input(0)));
}

void mapAt(AxisMapper& mapper) { mapper.setResults(mapper.label(0)); }

void inferInsert(Inference& call) {
  const Facts& sequence = call.input(0);
  const Facts& item = itemFrom(call.input(1));
  const std::optional<size_t> position = positionIn(call, 2, true);
  if (!position) {
    const bool isEmpty = sequence.items && sequence.items->empty();
    return call.setFacts(
        0, call.store().sequence(isEmpty ? item : call.store().either(containedIn(sequence), item)));
  }
  ItemVector items(sequence.items->begin(), sequence.items->end());
  items.insert(items.begin() + *position, &item);
  setItems(call, ElementType::Undefined, items);
}

void inferErase(Inference& call) {
  const Facts& sequence = call.input(0);
  const std::optional<size_t> position = positionIn(call, 1, false);
  if (!position) return call.setFacts(0, call.store().sequence(containedIn(sequence)));
  ItemVector items(sequence.items->begin(), sequence.items->end());
  items.erase(items.begin() + *position);
  setItems(call, containedIn(sequence).elementType, items);
}

void inferLength(Inference& call) {
  const auto& items = call.input(0).items;
  call.set(0, Dims(), DimVector{items ? Dim(std::ssize(*items)) : Dim::unknown()});
}

/// The sizes of the pieces, if their number is known and small.
std::optional<DimVector> pieceSizes(const Inference& call, Dim total) {
  if (call.input(1).rank() == 1) return call.list(1);
  const Dim step = !call.has(1) ? 1 : call.input(1).rank() == 0 ? call.scalar(1) : Dim::unknown();
  const std::optional<int64_t> count = call.isPositive(step) ? ceilDiv(total, step).asStatic() : std::nullopt;
  if (!count || *count < 0 || *count > static_cast<int64_t>(maxInferredElements)) return std::nullopt;
  DimVector sizes(*count, step);
  if (!sizes.empty()) sizes.back() = total - step * (*count - 1);
  return sizes;
}

void inferSplitToSequence(Inference& call) {
  FactStore& store = call.store();
  const ElementType type = call.input(0).elementType;
  call.setFacts(0, store.sequence(store.tensor(type)));
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  // The specification ignores keepdims beside `split`, and ONNX Runtime does not always.
  const bool keepsAxis = call.integer("keepdims") != 0;
  if (!axis || (!keepsAxis && call.has(1) && call.input(1).rank() != 1)) return;
  const auto piece = [&](Dim size) -> const Facts& {
    return store.tensor(type, concatenated({shape->first(*axis), Dims(&size, keepsAxis || call.has(1)),
                                            shape->subspan(*axis + 1)}));
  };
  const std::optional<DimVector> sizes = pieceSizes(call, (*shape)[*axis]);
  if (!sizes) return call.setFacts(0, store.sequence(piece(call.has(1) ? Dim::unknown() : 1)));
  ItemVector items;
  for (const Dim size : *sizes)
    items.push_back(&piece(size.upperBound() < 0 ? Dim::unknown() : size));
  setItems(call, type, items);
}

void mapSplitToSequence(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.axis(mapper.rank());
  if (!axis) return;
  mapReducing(mapper, {*axis}, mapper.has(1) || mapper.integer("keepdims") != 0);
  mapper.setRole(mapper.map.inputs[0]->labels[*axis], Role::Fixed);
}

void inferConcatFromSequence(Inference& call) {
  const Facts& common = containedIn(call.input(0));
  call.setType(0, common.elementType);
  const bool addsAxis = call.integer("new_axis") != 0;
  const auto axis =
      common.hasRank ? call.axis(call.integer("axis"), common.dims.size() + addsAxis) : std::nullopt;
  if (!axis) return;
  Dim total = Dim::unknown();
  if (const auto& items = call.input(0).items) {
    total = 0;
    for (const Facts* item : *items)
      total = total + (addsAxis ? 1 : item->dims[*axis]);
  }
  call.set(0, concatenated({common.dims.first(*axis), {{total}}, common.dims.subspan(*axis + !addsAxis)}));
}

void inferOptional(Inference& call) {
  if (call.input(0).kind == Type::Kind::Optional) return;
  const Attribute* attribute = call.attribute("type");
  const auto* type = attribute ? attribute->get<std::shared_ptr<const Type>>() : nullptr;
  call.setFacts(
      0, call.store().optional(call.has(0) || !type ? call.input(0) : call.store().declared(**type, {})));
}

void inferGetElement(Inference& call) {
  const Facts& input = call.input(0);
  call.setFacts(0, input.kind == Type::Kind::Optional ? containedIn(input) : input);
}

void inferHasElement(Inference& call) { call.set(0, Dims()); }

bool foldHasElement(Evaluation& call) { return call.give(Tensor::scalar(static_cast<bool>(call.input(0)))); }

} // namespace

Records sequencesRecords() {
  static constexpr Record records[] = {
      {Op::ConcatFromSequence, {}, inferConcatFromSequence},
      {Op::Optional, {}, inferOptional},
      {Op::OptionalGetElement, {}, inferGetElement, foldIdentity},
      {Op::OptionalHasElement, {}, inferHasElement, foldHasElement},
      {Op::SequenceAt, {}, inferAt, nullptr, mapAt},
      {Op::SequenceConstruct, {}, inferConstruct},
      {Op::SequenceEmpty, {}, inferEmpty},
      {Op::SequenceErase, {}, inferErase},
      {Op::SequenceInsert, {}, inferInsert},
      {Op::SequenceLength, {}, inferLength},
      {Op::SplitToSequence, {}, inferSplitToSequence, nullptr, mapSplitToSequence},
  };
  return records;
}

} // namespace graft::ops
