#include "optimizer/accelerator/heads/slicer.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/support/text.h"

namespace graft::llm {
namespace {

/// Far more nodes than lie between a projection and its attention's result. It bounds the recursion.
constexpr int maxDepth = 200;

/// Keeps `cut.begin` to `cut.end` of each period, by giving the periods an axis of their own.
Value* slicePeriods(const Emitter& emit, Value& whole, Dims shape, const Cut& cut) {
  Value* sizes = emit.build(Op::Shape, {{"data", &whole}});
  const auto reshape = [&](Value* data, Values middle) {
    middle.insert(middle.begin(), emit.slice(sizes, 0, 0, cut.axis));
    middle.push_back(emit.slice(sizes, 0, cut.axis + 1, std::ssize(shape)));
    return emit.build(Op::Reshape, {{"data", data}, {"shape", emit.concat(middle, 0)}});
  };
  Value* periods = nullptr;
  if (const std::optional<int64_t> size = shape[cut.axis].asStatic())
    periods = emit.constant({*size / cut.period});
  else
    periods = emit.build(Op::Div, {{"A", emit.slice(sizes, 0, cut.axis, cut.axis + 1)}, {"B", cut.period}});

  Model& model = whole.graph().model();
  Value* unfolded = reshape(&whole, {periods, emit.constant({cut.period})});
  if (!unfolded) return nullptr;
  if (!unfolded->constant()) model.markDerived(*unfolded, whole);
  Value* kept = emit.slice(unfolded, cut.axis + 1, cut.begin, cut.end);
  if (!kept) return nullptr;
  if (!kept->constant())
    model.markDerived(*kept, *unfolded, {Derivation::Kind::Slice, cut.axis + 1, cut.begin, cut.end});
  Value* part = reshape(kept, {emit.build(Op::Mul, {{"A", periods}, {"B", cut.width()}})});
  if (part && !part->constant()) model.markDerived(*part, *kept);
  return part;
}

Derivation derivationOf(const Cut& cut) { return {Derivation::Kind::Slice, cut.axis, cut.begin, cut.end}; }

void nameAfter(Value& part, const Value& whole, const Cut& cut) {
  if (whole.name().empty()) return;
  part.setName(whole.graph().model().uniqueName(concat(whole.name(), "_part", cut.begin / cut.width())));
}

} // namespace

Slicer::Slicer(Graph& graph, PassContext& context)
    : graph_(graph), shapes_(Shapes::of(graph.model())), transaction_(graph.model(), context) {}

Value* Slicer::partOf(Value& whole, const Cut& cut) {
  if (cut.takesAll()) return &whole;
  if (std::cmp_less_equal(shapes_.rank(whole).value_or(0), cut.axis)) return nullptr;
  for (const Parts* known : {&parts_, &slices_})
    if (const auto parts = known->find(&whole); parts != known->end() && parts->second.contains(cut))
      return parts->second.at(cut);
  if (Value* part = computeApart(whole, cut)) return parts_[&whole][cut] = part;
  Value* part = slice(whole, cut);
  if (part) nameAfter(*part, whole, cut);
  return slices_[&whole][cut] = part;
}

Value* Slicer::computeApart(Value& whole, const Cut& cut) {
  Node* producer = whole.producer();
  if (!producer || whole.constant() || &whole.graph() != &graph_ || depth_ == maxDepth) return nullptr;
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
  Value* part =
      isSlice ? emit.slice(&whole, cut.axis, cut.begin, cut.end) : slicePeriods(emit, whole, shape, cut);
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
