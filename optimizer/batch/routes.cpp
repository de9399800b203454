// Passes the batch through a node along one of the Shared labels of its axis map.
#include "optimizer/accelerator/heads/cut.h"
#include "optimizer/batch/batcher.h"
#include "runtime/fold/fold.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace graft::batch {
namespace {

/// Whether the `rows` equal parts of a constant along `axis` are all the same.
bool hasEqualRows(const Tensor& tensor, int64_t axis, int64_t rows) {
  const int64_t width = tensor.dims()[axis] / rows;
  const Tensor first = fold::slice(tensor, axis, 0, width);
  return first && width * rows == tensor.dims()[axis] &&
         llvm::all_of(llvm::seq<int64_t>(1, rows), [&](int64_t row) {
           const Tensor other = fold::slice(tensor, axis, row * width, (row + 1) * width);
           return other && other == first;
         });
}

/// The same for any value: it may also be computed, index by index, from such values and from repeated ones.
bool hasEqualRows(const Value& root, int64_t rootAxis, int64_t rows, Shapes& shapes) {
  llvm::SmallVector<std::pair<const Value*, int64_t>> pending{{&root, rootAxis}};
  llvm::DenseSet<std::pair<const Value*, int64_t>> seen;
  while (!pending.empty()) {
    const auto [value, axis] = pending.pop_back_val();
    if (!seen.insert({value, axis}).second) continue;
    if (value->constant()) {
      if (!hasEqualRows(*value->constant(), axis, rows)) return false;
      continue;
    }
    const Node* producer = value->producer();
    const std::optional<AxisMap> map = producer ? ops::axisMapOf(*producer, shapes) : std::nullopt;
    if (!map) return false;
    const Label label = map->result(value->outputIndex())[axis];
    if (map->roles[label] != Role::Shared) return false;
    for (const auto [operand, input] : llvm::zip(map->inputs, producer->inputs()))
      for (size_t each = 0; operand && each < operand->labels.size(); ++each)
        if (operand->labels[each] == label && shapes.shape(*input).value_or(Dims()).size() > each &&
            (*shapes.shape(*input))[each] != 1)
          pending.emplace_back(input, each);
  }
  return true;
}

const Value& firstResult(const Node& node) { return **llvm::find_if(node.outputs(), std::identity()); }

/// Of a Shared label.
int64_t resultAxis(const Node& node, const AxisMap& map, Label label) {
  return static_cast<int64_t>(*map.outputs[firstResult(node).outputIndex()]->axisOf(label));
}

Dim resultSize(const Node& node, const AxisMap& map, Label label, Shapes& shapes) {
  return llm::ordinarySize((*shapes.shape(firstResult(node)))[resultAxis(node, map, label)]);
}

} // namespace

Status Batcher::followMap(Node& node, const AxisMap& map) {
  // Where an operand has an axis just for the batch, and the node works along it or broadcasts it to an open
  // size, only another axis of the batch's size will do.
  bool isShared = true, needsOwnAxis = false;
  for (const auto [operand, input] : llvm::zip(map.inputs, node.inputs())) {
    const std::optional<int64_t> axis = operand ? axisOf(input) : std::nullopt;
    if (!axis) continue;
    const Label label = operand->labels[*axis];
    const bool keepsApart = map.roles[label] == Role::Shared;
    isShared &= keepsApart;
    needsOwnAxis |= shapeOf(*input)[*axis] == batch_.size &&
                    !(keepsApart && resultSize(node, map, label, shapes_).isStatic());
  }
  if (!isShared && hasTrait(node.op(), Trait::Reshaping)) return followReshaping(node);
  if (!isShared && node.is(Op::Slice) && followWholeSlice(node, map)) return {};
  if (looksUpInRows(node, map)) return followLookup(node, map);

  std::optional<Route> best;
  for (Label label = 0; label < std::ssize(map.roles); ++label) {
    std::optional<Route> route = routeAlong(node, map, label);
    if (!route || (needsOwnAxis && !route->isAlone)) continue;
    if (!best || std::pair(route->cost, !route->isAlone) < std::pair(best->cost, !best->isAlone))
      best = std::move(route);
  }
  if (best) return take(node, map, *best);
  return refuse(node, isShared ? "its operands do not line up with the batch"
                               : "it works along the axis that holds the batch, and so would mix the rows");
}

std::optional<Batcher::Route> Batcher::routeAlong(const Node& node, const AxisMap& map, Label label) const {
  if (map.roles[label] != Role::Shared) return std::nullopt;
  const int64_t fromEnd = rankOf(firstResult(node)) - resultAxis(node, map, label);
  const Dim size = resultSize(node, map, label, shapes_);
  const bool takesLeadingAxes = hasTrait(node.op(), Trait::Broadcasting) || node.is(Op::Expand);

  Route route{.label = label, .isAlone = size == batch_.size};
  for (const auto [position, operand] : llvm::enumerate(map.inputs)) {
    if (!operand) continue;
    const Value& input = *node.input(position);
    const std::optional<int64_t> held = axisOf(&input);
    const std::optional<size_t> axis = operand->axisOf(label);
    if (llvm::count(operand->labels, label) > 1 || (held && !axis && !takesLeadingAxes)) return std::nullopt;
    if (!held && !axis) continue;

    Placement placement{.axis = axis ? static_cast<int64_t>(*axis) : rankOf(input) - fromEnd,
                        .mayBroadcast = !axis || *axis < operand->broadcastRank};
    const Dim own = axis ? llm::ordinarySize(shapeOf(input)[*axis]) : 1;
    if (placement.mayBroadcast && !held && own == 1) continue;
    if (placement.mayBroadcast && own != size) {
      if (own != 1 || !size.isStatic()) return std::nullopt;
      placement.widening = size.value();
    }
    if (held == placement.axis && placement.widening == 1) continue;
    if (held && batch_.size != 1) return std::nullopt;
    route.operands.emplace_back(position, placement);
    ++route.cost;
  }
  return route;
}

Status Batcher::take(Node& node, const AxisMap& map, const Route& route) {
  const Emitter emit = before(node);
  for (const auto& [position, placement] : route.operands) {
    Value* placed = place(emit, *node.input(position), placement);
    if (!placed)
      return refuse(node, concat(quote(node.input(position)->name()), " has ", batch_.size,
                                 " rows of its own, which are not known to be the same"));
    node.setInput(position, placed);
  }
  for (const auto [result, output] : llvm::zip(map.outputs, node.outputs()))
    if (output) axes_[output] = static_cast<int64_t>(*result->axisOf(route.label));
  if (map.sizesParameter.empty()) return {};

  // The operand gives the axis its size.
  const shape::NodeFacts facts(node, shapes_);
  const int64_t entry =
      *axisOf(node.output()) - rankOf(*node.output()) + std::ssize(*facts.list(map.sizesParameter));
  if (entry < 0) return {};
  const size_t position = *facts.inputNamed(map.sizesParameter);
  Value* sizes = emit.withEntry(node.input(position), entry, emit.constant({1}));
  if (!sizes) return refuse(node, "too little is known of the sizes that it is given");
  node.setInput(position, sizes);
  return {};
}

/// A Slice that takes all of the old batch, as in `x[0:1, 2:]`, takes all of the new one.
bool Batcher::followWholeSlice(Node& node, const AxisMap& map) {
  Value& data = *node.input(0);
  const int64_t axis = *axisOf(&data);
  if (!llvm::is_contained(map.namedAxes, axis) || !map.sourceOf(axis, shapeOf(data), shapeOf(*node.output())))
    return false;
  const Emitter emit = before(node);
  const int64_t entry = llvm::find(map.namedAxes, axis) - map.namedAxes.begin();
  const auto withBound = [&](std::string_view name, size_t position, int64_t bound) -> Emitter::Parameter {
    std::optional<Ints> bounds = llm::intsOf(node, name);
    if (!bounds) return {name, emit.withEntry(node.input(position), entry, emit.constant({bound}))};
    (*bounds)[entry] = bound;
    return {name, *bounds};
  };
  const llm::Values results =
      emit.vary(node, {withBound("starts", 1, 0), withBound("ends", 2, llm::Cut::toEnd)});
  return !results.empty() && replace(node, results[0], axis);
}

Value* Batcher::place(const Emitter& emit, Value& value, const Placement& placement) {
  const std::optional<int64_t> held = axisOf(&value);
  if (held == placement.axis && placement.widening == 1) return &value;
  const int64_t added = std::max<int64_t>(-placement.axis, 0), axis = placement.axis + added,
                rank = rankOf(value) + added;
  if (axis >= rank || (held && batch_.size != 1)) return nullptr;

  Value* placed = nullptr;
  if (held) {
    Value* rows = rowsOf(emit, value);
    if (added != 0) {
      Ints axes(added);
      std::iota(axes.begin(), axes.end(), 1);
      rows = emit.build(Op::Unsqueeze, {{"data", rows}, {"axes", axes}});
    }
    if (placement.widening != 1)
      rows = repeatAlong(emit, rows, rank + 1, axis + 1, emit.constant({placement.widening}));
    placed = mergeRows(emit, rows, rank, axis);
  } else if (Value* row = firstRow(emit, value, axis)) {
    if (shapeOf(*row)[axis] == 1 && placement.mayBroadcast) return row;
    placed = shapeOf(*row)[axis] == 1 ? repeatAlong(emit, row, rank, axis, count(emit))
                                      : mergeRows(emit, rowsOf(emit, *row), rank, axis);
  }
  if (!placed) return nullptr;
  axes_[placed] = axis;
  main_.model().markDerived(*placed, value);
  return placed;
}

/// What stands for one row in a value that was made for the old batch. Null if its rows may differ.
Value* Batcher::firstRow(const Emitter& emit, Value& value, int64_t axis) const {
  if (batch_.size == 1) return &value;
  const Dim size = shapeOf(value)[axis];
  if (!size.isStatic() || size.value() % batch_.size != 0 || !hasEqualRows(value, axis, batch_.size, shapes_))
    return nullptr;
  return emit.slice(&value, axis, 0, size.value() / batch_.size);
}

} // namespace graft::batch
