// Sequences of tensors, whose length is a number on each path.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

using Items = std::vector<Array*>;

Items itemsOf(Call& call) {
  if (!call.input().items) throw Unsupported{"it takes a sequence that the pattern does not build"};
  return *call.input().items;
}

void giveItems(Call& call, Items items) {
  call.give(call.world.sequence(call.input().type, std::move(items)));
}

/// `x` without an axis of size 1, or with a new one.
Array& withoutAxis(World& world, Array& x, size_t axis) {
  const Terms dims = x.dims();
  return world.array(x.type, joined(slice(dims, 0, axis), slice(dims, axis + 1)),
                     [=, &x](const Terms& index) {
                       return x.at(joined(joined(slice(index, 0, axis), {0}), slice(index, axis)));
                     });
}

Array& withAxis(World& world, Array& x, size_t axis) {
  const Terms dims = x.dims();
  return world.array(
      x.type, joined(joined(slice(dims, 0, axis), {1}), slice(dims, axis)),
      [=, &x](const Terms& index) { return x.at(joined(slice(index, 0, axis), slice(index, axis + 1))); });
}

void construct(Call& call) { giveItems(call, call.variadic()); }

void empty(Call& call) {
  const Array* stated = call.find("dtype");
  call.give(call.world.sequence(stated ? stated->type : ElementType::Float, {}));
}

void length(Call& call) { call.give(call.world.scalar(ElementType::Int64, itemsOf(call).size())); }

void item(Call& call) {
  const Items items = itemsOf(call);
  Array& chosen = *items[call.axis(call.scalar("position"), items.size())];
  call.give(chosen.type, chosen.dims(), [&chosen](const Terms& index) { return chosen.at(index); });
}

void insert(Call& call) {
  Items items = itemsOf(call);
  call.require(call.input(1).type.isSame(call.world, call.input().type));
  const Term position = fromFront(call.scalarOr("position", items.size()), items.size());
  call.require(position >= 0);
  items.insert(items.begin() + call.axis(position, items.size() + 1), &call.input(1));
  giveItems(call, items);
}

void erase(Call& call) {
  Items items = itemsOf(call);
  items.erase(items.begin() + call.axis(call.scalarOr("position", -1), items.size()));
  giveItems(call, items);
}

void concat(Call& call) {
  Items items = itemsOf(call);
  call.require(!items.empty());
  const bool stacks = call.flag("new_axis");
  const size_t rank = items[0]->rank(), axis = call.axis(stacks ? rank + 1 : rank);
  for (Array*& each : items) {
    call.dims(*each, rank);
    if (stacks) each = &withAxis(call.world, *each, axis);
  }
  call.give(concatenated(call, items, axis));
}

Terms pieceSizes(Call& call, Term total) {
  World& world = call.world;
  Array* split = call.find("split");
  if (split && !split->hasRank()) split->takesRank(world.choose(2));
  if (split && split->rank() > 0) return call.list("split", world.bounded(split->dims()[0]));
  const Term chunk = call.scalarOr("split", 1);
  call.require(chunk > 0);
  Terms sizes(world.bounded(quotientUp(total, chunk)), chunk);
  if (!sizes.empty()) sizes.back() = total - chunk * (sizes.size() - 1);
  return sizes;
}

void split(Call& call) {
  Array& x = call.input();
  const size_t axis = call.axis(x.rank());
  const bool dropsAxis = !call.flag("keepdims");
  // The specification ignores `keepdims` beside `split`. ONNX Runtime does so only beside a list.
  if (dropsAxis && call.find("split") && call.side == Call::Side::New)
    throw Unsupported{"SplitToSequence with both 'split' and 'keepdims' has no stated meaning"};
  Items items;
  Term start = 0;
  for (const Term size : pieceSizes(call, x.dims()[axis])) {
    call.require(size >= 0);
    Array& piece = part(call.world, x, axis, start, size);
    const bool isDropped = dropsAxis && (!call.find("split") || (call.find("split")->rank() == 0 &&
                                                                 call.world.branch(World::followsRuntime())));
    if (isDropped) call.require(equal(size, 1));
    items.push_back(isDropped ? &withoutAxis(call.world, piece, axis) : &piece);
    start = start + size;
  }
  call.require(equal(start, x.dims()[axis]));
  giveItems(call, items);
}

} // namespace

Rows sequenceRows() {
  static constexpr Row rows[] = {
      {Op::ConcatFromSequence, concat}, {Op::SequenceAt, item},       {Op::SequenceConstruct, construct},
      {Op::SequenceEmpty, empty},       {Op::SequenceErase, erase},   {Op::SequenceInsert, insert},
      {Op::SequenceLength, length},     {Op::SplitToSequence, split},
  };
  return rows;
}

} // namespace graft::ops::meanings
