#include "optimizer/accelerator/heads/slicer.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::llm {
namespace {

/// Far more nodes than lie between a projection and its attention's result. It bounds the recursion.
constexpr int maxDepth = 200;

/// Takes `cut` from an axis that is one period long. Unlike a Slice, a Gather shows that an end has width 1.
Value* slicePeriod(const Emitter& emit, Value& whole, const Cut& cut) {
  constexpr int64_t negativeIndicesSince = 11;
  if (!cut.isEnd() || whole.graph().opset() < negativeIndicesSince)
    return emit.slice(&whole, cut.axis, cut.begin, cut.end);
  return emit.build(Op::Gather,
                    {{"data", &whole}, {"indices", emit.constant({cut.begin})}, {"axis", cut.axis}});
}

/// Keeps `cut.begin` to `cut.end` of each period, by giving the periods an axis of their own.
Value* slicePeriods(const Slicer& slicer, const Emitter& emit, Value& whole, Dims shape, const Cut& cut) {
  Value* sizes = emit.build(Op::Shape, {{"data", &whole}});
  const auto reshape = [&](Value* data, Values middle) {
    middle.insert(middle.begin(), emit.slice(sizes, 0, 0, cut.axis));
    middle.push_back(emit.slice(sizes, 0, cut.axis + 1, std::ssize(shape)));
    return emit.build(Op::Reshape, {{"data", data}, {"shape", emit.concat(middle, 0)}});
  };
  Value *period = slicer.periodOf(cut, emit), *periods = nullptr;
  if (const std::optional<int64_t> count = floorDiv(shape[cut.axis], cut.period).asStatic())
    periods = emit.constant({*count});
  else
    periods = emit.build(Op::Div, {{"A", emit.slice(sizes, 0, cut.axis, cut.axis + 1)}, {"B", period}});

  Model& model = whole.graph().model();
  Value* unfolded = reshape(&whole, {periods, period});
  if (!unfolded) return nullptr;
  if (!unfolded->constant()) model.markDerived(*unfolded, whole);
  Value* kept = slicePeriod(emit, *unfolded, cut.on(cut.axis + 1));
  if (!kept) return nullptr;
  if (!kept->constant())
    model.markDerived(*kept, *unfolded, {Derivation::Kind::Slice, cut.axis + 1, cut.begin, cut.end});
  Value* part = reshape(kept, {emit.build(Op::Mul, {{"A", periods}, {"B", slicer.widthOf(cut, emit)}})});
  if (part && !part->constant()) model.markDerived(*part, *kept);
  return part;
}

Derivation derivationOf(const Cut& cut) { return {Derivation::Kind::Slice, cut.axis, cut.begin, cut.end}; }

void nameAfter(Value& part, const Value& whole, const Cut& cut) {
  if (whole.name().empty()) return;
  const bool isNumbered = cut.period.isStatic() && cut.width() != 0;
  const std::string number = isNumbered ? concat(cut.begin / cut.width().value()) : "";
  part.setName(whole.graph().model().uniqueName(concat(whole.name(), "_part", number)));
}

} // namespace

Slicer::Slicer(Graph& graph, PassContext& context, Reach reach)
    : graph_(graph),
      shapes_(Shapes::of(graph.model())),
      reach_(reach),
      transaction_(graph.model(), context) {}

Value* Slicer::partOf(Value& whole, const Cut& cut) {
  if (cut.takesAll()) return &whole;
  if (std::cmp_less_equal(shapes_.rank(whole).value_or(0), cut.axis)) return nullptr;
  for (const Parts* known : {&parts_, &slices_})
    if (const auto parts = known->find(&whole); parts != known->end() && parts->second.contains(cut))
      return parts->second.at(cut);
  Value* part = computeApart(whole, cut);
  return part ? part : sliceOf(whole, cut);
}

Value* Slicer::computeApart(Value& whole, const Cut& cut) {
  if (isComputedApart(whole, cut)) return parts_[&whole][cut];
  Value* part = cloneProducer(whole, cut);
  if (part) parts_[&whole][cut] = part;
  return part;
}

Value* Slicer::sliceOf(Value& whole, const Cut& cut) {
  const auto [entry, isNew] = slices_[&whole].try_emplace(cut);
  if (isNew) entry->second = slice(whole, cut);
  if (isNew && entry->second) nameAfter(*entry->second, whole, cut);
  return entry->second;
}

std::optional<Cut> Slicer::onlySliceOf(const Value& whole) const {
  const auto found = slices_.find(&whole);
  if (found == slices_.end() || found->second.size() != 1) return std::nullopt;
  const auto& [cut, part] = *found->second.begin();
  return part ? std::optional(cut) : std::nullopt;
}

Value* Slicer::widthOf(const Cut& cut, const Emitter& emit) const {
  if (const std::optional<int64_t> width = cut.width().asStatic()) return emit.constant({*width});
  for (Value* input : graph_.model().graph().inputs()) {
    const Dims shape = shapes_.facts(*input).dims;
    const int64_t axis = llvm::find(shape, cut.period) - shape.begin();
    if (axis == std::ssize(shape)) continue;
    return emit.sizes(cut.takesAll() ? input : slicePeriod(emit, *input, cut.on(axis)), axis, axis + 1);
  }
  return nullptr;
}

Value* Slicer::periodOf(const Cut& cut, const Emitter& emit) const {
  return widthOf(Cut::slice(0, cut.period, 0, Cut::toEnd), emit);
}

Value* Slicer::cloneProducer(Value& whole, const Cut& cut) {
  Node* producer = whole.producer();
  if (!producer || whole.constant() || &whole.graph() != &graph_) return nullptr;
  if (depth_ == (reach_ == Reach::Far ? maxDepth : 1)) return nullptr;
  // Slices of one value lie in no order, so one cannot be made from another.
  if (sliced_.contains(&whole)) return nullptr;
  const size_t firstValueId = graph_.model().valueIdLimit();
  ++depth_;
  Value* part = cloneForPart(*this, whole, cut);
  --depth_;
  if (!part || !fits(*part, whole, cut)) return nullptr;

  // A part of an operand may serve as it is, but not with another encoding.
  if (part->id() < firstValueId || !claimed_.insert(part).second) {
    if (graph_.model().allowsAbsorbing(whole)) return part;
    part = Builder::before(*producer).value(Op::Identity, {part});
    claimed_.insert(part);
  }
  describe(*part, whole, cut);
  return part;
}

void Slicer::adopt(Value& whole, const Cut& cut, Value& part) {
  parts_[&whole].try_emplace(cut, &part);
  claimed_.insert(&part);
  describe(part, whole, cut);
}

void Slicer::describe(Value& part, Value& whole, const Cut& cut) {
  nameAfter(part, whole, cut);
  if (cut.isSliceOf(*shapes_.shape(whole)))
    graph_.model().markDerived(part, whole, derivationOf(cut));
  else if (Value* twin = slice(whole, cut))
    graph_.model().markDerived(part, *twin);
}

Value* Slicer::slice(Value& whole, const Cut& cut) {
  const bool isComputedHere = whole.producer() && &whole.graph() == &graph_;
  const Emitter emit(transaction_, graph_, isComputedHere ? whole.producer()->next() : graph_.firstNode());
  const Dims shape = *shapes_.shape(whole);
  const bool isSlice = cut.isSliceOf(shape);
  Value* part = isSlice ? slicePeriod(emit, whole, cut) : slicePeriods(*this, emit, whole, shape, cut);
  if (!part) return nullptr;
  if (isSlice && !part->constant()) graph_.model().markDerived(*part, whole, derivationOf(cut));
  claimed_.insert(part);
  sliced_.insert(part);
  return part;
}

bool Slicer::fits(const Value& part, const Value& whole, const Cut& cut) const {
  const Dims shape = *shapes_.shape(whole);
  const std::optional<Dims> actual = shapes_.shape(part);
  if (!actual || actual->size() != shape.size()) return false;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
    if (proveEqual((*actual)[axis], axis == cut.axis ? cut.sizeIn(shape) : shape[axis]) == Truth::False)
      return false;
  return true;
}

bool Slicer::replaceByParts(Value& whole, const Values& parts, int64_t axis) {
  Value* joined = before(*whole.producer()).concat(parts, axis);
  if (!joined) return false;
  if (!whole.isGraphOutput()) joined->takeName(whole);
  replaceAllUses(whole, *joined);
  return true;
}

void Slicer::rejoin(Value& whole) {
  const Dims shape = *shapes_.shape(whole);
  Values parts;
  int64_t axis = -1, reached = 0;
  for (const auto& [cut, part] : parts_[&whole]) {
    if (cut.axis != axis) {
      parts.clear();
      axis = cut.axis;
      reached = 0;
    }
    if (cut.begin != reached || !cut.isSliceOf(shape) || !part->isLive()) continue;
    parts.push_back(part);
    reached = cut.end;
    if (reached == cut.period && replaceByParts(whole, parts, axis)) return;
  }
}

void Slicer::finish() {
  // Users come first, so each node knows by its turn whether it is still needed.
  for (Node& node : graph_.reversedNodes()) {
    for (Value* output : node.outputs())
      if (output && output->isUsed() && isTakenApart(*output)) rejoin(*output);
    if (node.schema()) graph_.erase(node);
  }
}

} // namespace graft::llm
