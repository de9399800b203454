// The walk through the graph, and the operators that are told sizes or read them.
#include "optimizer/batch/batcher.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "optimizer/accelerator/heads/cut.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/slice_range.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace graft::batch {
namespace {

using shape::DimVector;

Dim elementsBefore(Dims shape, int64_t axis) {
  return productOf(DimVector(llvm::map_range(shape.first(axis), llm::ordinarySize)));
}

/// The axis of `to` that starts at the same place among the elements as `axis` of `from`, and holds whole
/// rows.
std::optional<int64_t> axisAfterReshaping(Dims from, int64_t axis, Dims to, int64_t rows) {
  const Dim outer = elementsBefore(from, axis);
  for (int64_t each = 0; each < std::ssize(to); ++each)
    if (proveEqual(elementsBefore(to, each), outer) == Truth::True &&
        floorMod(llm::ordinarySize(to[each]), rows) == 0)
      return each;
  return std::nullopt;
}

/// `size * by / over`.
Value* scaled(const Emitter& emit, Value* size, Value* by, Value* over) {
  return emit.build(Op::Mul, {{"A", emit.build(Op::Div, {{"A", size}, {"B", over}})}, {"B", by}});
}

} // namespace

Value* inputNamed(const Graph& graph, std::string_view name) {
  const auto found = std::ranges::find(graph.inputs(), name, &Value::name);
  return found == graph.inputs().end() ? nullptr : *found;
}

Batcher::Batcher(Model& model, const Batch& batch, PassContext& context)
    : main_(model.graph()),
      batch_(batch),
      shapes_(Shapes::of(model)),
      transaction_(model, context),
      source_(inputNamed(main_, batch.inputs.front().name)) {
  std::vector<const Value*> inputs;
  for (const auto& [name, axis] : batch.inputs)
    axes_[inputs.emplace_back(inputNamed(main_, name))] = axis;
  dependents_ = dependentsOf(std::move(inputs));
}

Result<OutputAxes> Batcher::run() {
  GRAFT_TRY(follow(main_));
  OutputAxes axes;
  for (size_t position = 0; position < main_.outputs().size(); ++position)
    if (const std::optional<int64_t> axis = axes.emplace_back(outputAxis(*main_.outputs()[position])))
      GRAFT_TRY(placeOutput(main_, position, *axis));
  return axes;
}

/// Where a user would look for the batch: on an axis of its own, and in front rather than behind other axes.
std::optional<int64_t> Batcher::outputAxis(const Value& output) const {
  const std::optional<int64_t> axis = axisOf(&output);
  if (!axis || batch_.size != 1 || output.isGraphInput()) return axis;
  const Dims shape = shapeOf(output);
  if (shape[*axis] == 1) return shape[0] == 1 && elementsBefore(shape, *axis) != 1 ? 0 : *axis;
  const int64_t own = llvm::find(shape, Dim(1)) - shape.begin();
  return own + 1 < std::ssize(shape) ? own : 0;
}

Status Batcher::follow(Graph& graph) {
  for (Node& node : graph.nodes())
    GRAFT_TRY(follow(node));
  return {};
}

Status Batcher::follow(Node& node) {
  if (hasTrait(node.op(), Trait::Random) && !isDeterministic(node))
    return refuse(node, "it draws random numbers");
  bool isBatched = false;
  forEachOperand(node, [&](const Value& operand) { isBatched |= axes_.contains(&operand); });
  if (node.is(Op::CastLike)) isBatched = axes_.contains(node.input(0));
  if (!isBatched) return {};

  if (node.is(Op::If)) return followIf(node);
  if (node.is(Op::Loop) || node.is(Op::Scan)) return followIteration(node);
  const auto hasRank = [&](const Value* value) { return !value || shapes_.facts(*value).hasRank; };
  if (!llvm::all_of(node.inputs(), hasRank)) return refuse(node, "an operand is no tensor of a known rank");
  if (hasTrait(node.op(), Trait::ShapeReader)) return followShape(node);
  const bool hasRanks = llvm::all_of(node.outputs(), hasRank);
  if (hasRanks && (node.is(Op::Resize) || node.is(Op::Upsample))) return followResize(node);
  const std::optional<AxisMap> map = hasRanks ? ops::axisMapOf(node, shapes_) : std::nullopt;
  if (!map) return refuse(node, "it is not known how it treats the axes of its operands");
  for (const auto [position, input] : llvm::enumerate(node.inputs()))
    if (axisOf(input) && !map->inputs[position] && !node.is(Op::CastLike))
      return refuse(node, concat("its parameter ", quote(input->name()), " would differ from row to row"));
  return followMap(node, *map);
}

/// Sizes are given as they were, since what is computed from them is shared by all rows.
Status Batcher::followShape(Node& node) {
  Value& data = *node.input(0);
  const int64_t axis = *axisOf(&data);
  const auto all = llvm::to_vector(llvm::seq(rankOf(data)));
  const auto read = shape::dimsRead(shape::NodeFacts(node, shapes_), std::span<const int64_t>(all));
  if (!llvm::is_contained(read, axis)) return {};

  const Emitter emit = before(node);
  Value *sizes = emit.copy(node, {&data})[0], *oldCount = emit.constant({batch_.size});
  if (node.is(Op::Size))
    return replace(node, emit.build(Op::Squeeze, {{"data", scaled(emit, sizes, oldCount, count(emit))}}), {});
  Value* old = scaled(emit, emit.sizes(&data, axis, axis + 1), oldCount, count(emit));
  return replace(node, emit.withEntry(sizes, axis - read.front(), old), {});
}

/// The target of a Reshape that does at the old size what `node` does. No entry is taken from the axis that
/// holds the batch. Null if there is no such target.
Value* Batcher::targetOf(Node& node) {
  const Emitter emit = before(node);
  Value& data = *node.input(0);
  const Dims from = shapeOf(data), to = shapeOf(*node.output());
  const int64_t batchAxis = *axisOf(&data);
  if (node.is(Op::Reshape)) {
    if (batchAxis >= std::ssize(to) || node.intAttribute("allowzero").value_or(0) != 0) return node.input(1);
    const std::optional<Dims> entries = shapes_.contents(*node.input(1));
    if (entries && (*entries)[batchAxis] != 0 && !(*entries)[batchAxis].isUnknown()) return node.input(1);
    if (to[batchAxis].isStatic())
      return emit.withEntry(node.input(1), batchAxis, emit.constant({to[batchAxis].value()}));
    if (!entries || (*entries)[batchAxis] != 0) return nullptr;
    Value* copied = emit.sizes(&data, batchAxis, batchAxis + 1);
    return emit.withEntry(node.input(1), batchAxis,
                          scaled(emit, copied, emit.constant({batch_.size}), count(emit)));
  }
  llm::Values entries;
  bool hasWildcard = false;
  for (const Dim size : to) {
    const int64_t source = llvm::find(from, size) - from.begin();
    if (size.isStatic())
      entries.push_back(size == 0 ? nullptr : emit.constant({size.value()}));
    else if (source < std::ssize(from) && source != batchAxis)
      entries.push_back(emit.sizes(&data, source, source + 1));
    else
      entries.push_back(std::exchange(hasWildcard, true) ? nullptr : emit.constant({-1}));
  }
  return emit.concat(entries, 0);
}

Status Batcher::followReshaping(Node& node) {
  const Emitter emit = before(node);
  const Dims from = shapeOf(*node.input(0)), to = shapeOf(*node.output());
  if (to.empty()) return refuse(node, "its result is a scalar, which has no axis for a batch");
  if (node.is(Op::Flatten) && axisOf(node.input(0)) == 0 && node.intAttribute("axis") > 0) {
    axes_[node.output()] = 0;
    return {};
  }
  std::optional<int64_t> axis = axisAfterReshaping(from, *axisOf(node.input(0)), to, batch_.size);
  if (!axis) {
    Value* moved = place(emit, *node.input(0), {.axis = 0});
    if (!moved)
      return refuse(node, concat("no axis of ", toString(to), " starts with the batch of ", toString(from)));
    node.setInput(0, moved);
    axis = 0;
  }

  Value* target = targetOf(node);
  const std::optional<Dims> entries = target ? shapes_.contents(*target) : std::nullopt;
  const Dim entry = entries ? (*entries)[*axis] : Dim::unknown();
  const bool allowsZero = node.intAttribute("allowzero").value_or(0) != 0;
  Value* size = nullptr;
  if (to[*axis].isStatic())
    size = emit.constant({to[*axis].value()});
  else if (entry == 0 && !allowsZero)
    size = emit.sizes(node.input(0), *axis, *axis + 1);
  else if (!entry.isUnknown() && entry.lowerBound() >= 0)
    size = emit.slice(target, 0, *axis, *axis + 1);
  if (entry != -1)
    target = emit.withEntry(target, *axis, scaled(emit, size, count(emit), emit.constant({batch_.size})));
  if (!target) return refuse(node, "too little is known of the sizes that it is given");

  if (!node.is(Op::Reshape))
    return replace(node, emit.build(Op::Reshape, {{"data", node.input(0)}, {"shape", target}}), axis);
  node.setInput(1, target);
  axes_[node.output()] = *axis;
  return {};
}

/// An axis that is scaled by 1 is copied, unless the coordinates are shifted.
Status Batcher::followResize(Node& node) {
  const shape::NodeFacts facts(node, shapes_);
  const std::optional<int64_t> axis = axisOf(node.input(0));
  const bool hasOwnParameters =
      llvm::any_of(node.inputs().subspan(1), [&](const Value* input) { return axisOf(input).has_value(); });
  if (hasOwnParameters) return refuse(node, "its parameters would differ from row to row");

  Ints axes(facts.integers("axes").begin(), facts.integers("axes").end());
  if (axes.empty()) llvm::append_range(axes, llvm::seq(rankOf(*node.input(0))));
  if (!allFromFront(axes, rankOf(*node.input(0)))) return refuse(node, "its axes are out of range");
  const int64_t position = llvm::find(axes, *axis) - axes.begin();
  axes_[node.output()] = *axis;
  if (position == std::ssize(axes)) return {};

  Status resamples = refuse(node, "it may resample the axis that holds the batch");
  if (facts.text("coordinate_transformation_mode").starts_with("tf_") ||
      facts.text("keep_aspect_ratio_policy").starts_with("not_") ||
      shapeOf(*node.input(0))[*axis] != shapeOf(*node.output())[*axis])
    return resamples;
  if (const auto sizes = facts.inputNamed("sizes"); sizes && facts.input(*sizes).elementCount() != 0) {
    const Emitter emit = before(node);
    Value* changed =
        emit.withEntry(node.input(*sizes), position, emit.sizes(node.input(0), *axis, *axis + 1));
    if (!changed) return resamples;
    node.setInput(*sizes, changed);
    return {};
  }
  std::optional<std::vector<double>> scales;
  if (const Attribute* given = node.attribute("scales"); given && given->get<std::vector<float>>())
    scales.emplace(given->get<std::vector<float>>()->begin(), given->get<std::vector<float>>()->end());
  else if (const auto input = facts.inputNamed("scales"); input && node.input(*input)->constant())
    scales = node.input(*input)->constant()->toDoubles();
  return scales && position < std::ssize(*scales) && (*scales)[position] == 1 ? Status() : resamples;
}

std::optional<int64_t> Batcher::axisOf(const Value* value) const {
  const auto found = axes_.find(value);
  return found == axes_.end() ? std::nullopt : std::optional(found->second);
}

Value* Batcher::count(const Emitter& emit) const {
  const int64_t axis = batch_.inputs.front().axis;
  return emit.sizes(source_, axis, axis + 1);
}

Value* Batcher::rowsOf(const Emitter& emit, Value& value) const {
  const std::optional<int64_t> axis = axisOf(&value);
  return axis ? splitRows(emit, &value, rankOf(value), *axis, count(emit))
              : repeatAsRows(emit, &value, rankOf(value), count(emit));
}

Status Batcher::replace(Node& node, Value* result, std::optional<int64_t> axis) {
  if (!result) return refuse(node, concat("opset ", node.graph().opset(), " lacks what that would take"));
  if (axis) axes_[result] = *axis;
  replaceAllUses(*node.output(), *result);
  node.graph().erase(node);
  return {};
}

Status Batcher::refuse(const Node& node, std::string_view reason) {
  return failure(node.place(), concat("the batch cannot be followed through it: ", reason));
}

} // namespace graft::batch
