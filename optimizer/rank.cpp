#include "optimizer/rank.h"

#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/ops/axis_map.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/rewrite/transaction.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::standard {
namespace {

using ops::Label;
using rewrite::NamedArgument;
using Ints = std::vector<int64_t>;
using Shape = std::vector<Dim>;
using Values = std::vector<Value*>;

/// A tensor's axes, as the node's axis map labels them.
struct LabelledShape {
  ops::Labels labels;
  Shape sizes;

  std::optional<size_t> axisOf(Label label) const {
    const Label* found = llvm::find(labels, label);
    return found == labels.end() ? std::nullopt : std::optional<size_t>(found - labels.begin());
  }

  void erase(size_t axis) {
    labels.erase(labels.begin() + axis);
    sizes.erase(sizes.begin() + static_cast<ptrdiff_t>(axis));
  }
};

/// The operands of a node, and last its result.
using Tensors = llvm::ArrayRef<LabelledShape*>;

bool dropIfUnit(Tensors tensors, Label label) {
  for (const LabelledShape* tensor : tensors)
    if (const auto axis = tensor->axisOf(label); axis && tensor->sizes[*axis] != 1) return false;
  for (LabelledShape* tensor : tensors)
    if (const auto axis = tensor->axisOf(label)) tensor->erase(*axis);
  return true;
}

/// Each tensor must have both axes side by side and whole, or else be broadcast along both.
bool joinIfNeighbours(Tensors tensors, Label first, Label second) {
  const LabelledShape& result = *tensors.back();
  for (const LabelledShape* tensor : tensors) {
    const auto a = tensor->axisOf(first), b = tensor->axisOf(second);
    if (a && b != *a + 1) return false;
    const Dim outer = a ? tensor->sizes[*a] : 1, inner = b ? tensor->sizes[*b] : 1;
    const bool isWhole =
        a && outer == result.sizes[*result.axisOf(first)] && inner == result.sizes[*result.axisOf(second)];
    if (!isWhole && (outer != 1 || inner != 1)) return false;
  }
  for (LabelledShape* tensor : tensors) {
    const auto a = tensor->axisOf(first), b = tensor->axisOf(second);
    if (a) tensor->sizes[*a] = tensor->sizes[*a] * tensor->sizes[*b];
    if (b) tensor->erase(*b);
  }
  return true;
}

/// Makes the axes fewer where the node cannot tell the difference. `free` are the labels that it treats
/// alike, in the order of its result.
void joinAxes(Tensors tensors, ops::Labels free) {
  llvm::erase_if(free, [&](Label label) { return dropIfUnit(tensors, label); });
  for (size_t next = 1, kept = 0; next < free.size(); ++next)
    if (!joinIfNeighbours(tensors, free[kept], free[next])) kept = next;
}

class RankLowering {
public:
  RankLowering(Model& model, size_t maxRank, PassContext& context)
      : model_(model), shapes_(Shapes::of(model)), transaction_(model, context), maxRank_(maxRank) {}

  bool rebuild(Node& node) {
    const auto isTooHigh = [&](const Value* value) { return this->isTooHigh(value); };
    const auto hasShape = [&](const Value* value) { return !value || shapes_.facts(*value).hasRank; };
    if (!node.schema() ||
        (llvm::none_of(node.inputs(), isTooHigh) && llvm::none_of(node.outputs(), isTooHigh)) ||
        !llvm::all_of(node.inputs(), hasShape) || !llvm::all_of(node.outputs(), hasShape))
      return false;
    transaction_.begin(node.graph());
    const Values results = flatResults(node);
    if (results.size() != node.outputs().size()) return false;
    std::vector<rewrite::Replacement> replacements;
    for (const auto [old, result] : llvm::zip(node.outputs(), results)) {
      if (!old) continue;
      replacements.push_back({old, view(result, shapeOf(*old))});
      if (!replacements.back().with) return false;
    }
    const rewrite::MatchedNode matched{&node};
    return transaction_.commit({&matched, 1}, replacements, {.isLowering = true});
  }

private:
  bool isTooHigh(const Value* value) {
    return value && !value->constant() && shapes_.rank(*value) > maxRank_;
  }

  Shape shapeOf(const Value& value) {
    const Dims dims = shapes_.facts(value).dims;
    return {dims.begin(), dims.end()};
  }

  /// The node's results, in whatever shapes. Null or missing where that fails.
  Values flatResults(Node& node) {
    if (hasTrait(node.op(), Trait::Reshaping)) {
      if (isTooHigh(node.output()) || isTooHigh(sourceOf(node.input(0)))) return {};
      return {node.input(0)};
    }
    if (node.is(Op::Expand)) return {expanded(node.input(0), shapeOf(*node.output()))};
    const std::optional<ops::AxisMap> map = ops::axisMapOf(node, shapes_);
    if (!map) return {};
    if (node.is(Op::Transpose)) return {transposed(node.input(0), map->permutation())};
    if (node.is(Op::Gather)) return {gathered(node)};
    if (!map->takesAnyLayout && !node.is(Op::MatMul)) return {};
    Values results = onJoinedAxes(node, *map);
    return results.empty() && hasTrait(node.op(), Trait::Broadcasting) ? onExpandedOperands(node) : results;
  }

  // Building. A null operand gives a null result.

  Value* build(Op op, std::initializer_list<NamedArgument> arguments) {
    if (!*arguments.begin()->argument.get<Value*>()) return nullptr;
    const auto results = transaction_.build({.written = findSchema(op, latestOpset), .arguments = arguments});
    return results.empty() ? nullptr : results[0];
  }

  /// The earliest value that holds the same elements in the same order.
  Value* sourceOf(Value* value) const {
    while (value->producer() && hasTrait(value->producer()->op(), Trait::Reshaping) &&
           model_.allowsAbsorbing(*value))
      value = value->producer()->input(0);
    return value;
  }

  /// The elements of `value` in another shape, of which one size at most may be symbolic.
  Value* view(Value* value, const Shape& shape) {
    if (!value) return nullptr;
    value = sourceOf(value);
    if (shapes_.facts(*value).hasRank && shapeOf(*value) == shape) return value;
    Ints target;
    for (const Dim size : shape)
      target.push_back(size.asStatic().value_or(-1));
    if (llvm::count(target, -1) > 1 || llvm::is_contained(target, 0)) return nullptr;
    return build(Op::Reshape, {{"data", {value}}, {"shape", {std::move(target)}}});
  }

  // The operators.

  /// Broadcasts along one run of axes at a time, which takes three axes.
  Value* expanded(Value* value, const Shape& to) {
    Shape shape = shapeOf(*value);
    shape.insert(shape.begin(), to.size() - shape.size(), 1);
    for (size_t axis = 0; axis < to.size(); ++axis) {
      if (shape[axis] == to[axis]) continue;
      const size_t first = axis;
      while (axis < to.size() && shape[axis] == 1)
        ++axis;
      const Dim count = productOf(Dims(to).subspan(first, axis - first));
      if (axis == first || !count.isStatic() || maxRank_ < 3) return nullptr;
      value = view(value, {productOf(Dims(to).first(first)), 1, productOf(Dims(shape).subspan(axis))});
      value = build(Op::Expand, {{"input", {value}}, {"shape", {Ints{1, count.value(), 1}}}});
      --axis;
    }
    return value;
  }

  Value* transposed(Value* value, const Ints& permutation) {
    LabelledShape from{{}, shapeOf(*value)}, to;
    from.labels.resize(permutation.size());
    std::iota(from.labels.begin(), from.labels.end(), 0);
    for (const int64_t axis : permutation) {
      to.labels.push_back(static_cast<Label>(axis));
      to.sizes.push_back(from.sizes[axis]);
    }
    joinAxes({&from, &to}, to.labels);
    // While there are too many axes, the next one that the result needs goes to its place, with all that
    // follow it. It then lies beside its neighbour in the result, and is joined to it.
    while (from.labels.size() > maxRank_) {
      if (maxRank_ < 3) return nullptr;
      const auto place = std::ranges::mismatch(from.labels, to.labels).in2 - to.labels.begin();
      const auto found = static_cast<ptrdiff_t>(*from.axisOf(to.labels[place]));
      const Dims sizes = from.sizes;
      value = view(value, {productOf(sizes.first(place)), productOf(sizes.subspan(place, found - place)),
                           productOf(sizes.subspan(found))});
      value = build(Op::Transpose, {{"data", {value}}, {"perm", {Ints{0, 2, 1}}}});
      std::rotate(from.labels.begin() + place, from.labels.begin() + found, from.labels.end());
      std::rotate(from.sizes.begin() + place, from.sizes.begin() + found, from.sizes.end());
      joinAxes({&from, &to}, to.labels);
    }
    if (from.labels == to.labels) return value;
    Ints order;
    for (const Label label : to.labels)
      order.push_back(static_cast<int64_t>(*from.axisOf(label)));
    return build(Op::Transpose, {{"data", {view(value, from.sizes)}}, {"perm", {std::move(order)}}});
  }

  Value* gathered(Node& node) {
    const Shape data = shapeOf(*node.input(0));
    const int64_t given = *node.intAttribute("axis"), axis = given < 0 ? given + std::ssize(data) : given;
    Value* indices = view(node.input(1), {productOf(shapeOf(*node.input(1)))});
    if (!indices || maxRank_ < 3) return nullptr;
    const Shape shape{productOf(Dims(data).first(axis)), data[axis], productOf(Dims(data).subspan(axis + 1))};
    return build(Op::Gather,
                 {{"data", {view(node.input(0), shape)}}, {"indices", {indices}}, {"axis", {int64_t{1}}}});
  }

  /// The axes of the result that may be dropped and joined.
  static ops::Labels freeLabels(const Node& node, const ops::AxisMap& map) {
    ops::Labels free = map.result();
    if (node.is(Op::MatMul)) {
      if (map.inputs[0]->labels.size() < 2 || map.inputs[1]->labels.size() < 2) return {};
      free.pop_back_n(2);
    }
    llvm::erase_if(free, [&](Label label) {
      return map.roles[label] != ops::Role::Shared ||
             llvm::any_of(map.namedAxes, [&](int64_t axis) { return map.inputs[0]->labels[axis] == label; });
    });
    return free;
  }

  Values onJoinedAxes(Node& node, const ops::AxisMap& map) {
    if (!node.output()) return {};
    std::vector<LabelledShape> inputs(node.inputs().size());
    LabelledShape result{map.result(), shapeOf(*node.output())};
    std::vector<LabelledShape*> tensors;
    for (size_t position = 0; position < inputs.size(); ++position) {
      if (!map.inputs[position]) continue;
      inputs[position] = {map.inputs[position]->labels, shapeOf(*node.input(position))};
      tensors.push_back(&inputs[position]);
    }
    tensors.push_back(&result);
    joinAxes(tensors, freeLabels(node, map));
    if (llvm::any_of(tensors, [&](const LabelledShape* each) { return each->labels.size() > maxRank_; }))
      return {};

    Values operands(node.inputs().begin(), node.inputs().end());
    for (size_t position = 0; position < inputs.size(); ++position) {
      if (!map.inputs[position]) continue;
      operands[position] = view(operands[position], inputs[position].sizes);
      if (!operands[position]) return {};
    }
    Ints axes;
    for (const int64_t axis : map.namedAxes)
      axes.push_back(static_cast<int64_t>(*inputs[0].axisOf(map.inputs[0]->labels[axis])));
    return copyOf(node, operands, map.axesParameter, axes);
  }

  /// Where operands are broadcast along every other axis, no two axes can be joined until they are expanded.
  Values onExpandedOperands(Node& node) {
    const Shape shape = shapeOf(*node.output());
    Values operands;
    for (Value* input : node.inputs()) {
      operands.push_back(productOf(shapeOf(*input)) == 1 ? view(input, {})
                                                         : view(expanded(input, shape), {productOf(shape)}));
      if (!operands.back()) return {};
    }
    return copyOf(node, operands);
  }

  /// The node over other inputs, and with other axes in `axesParameter`.
  Values copyOf(Node& node, const Values& inputs, std::string_view axesParameter = {},
                const Ints& axes = {}) {
    const OpSchema& schema = *node.schema();
    const auto rest =
        rewrite::NodeView(node, schema).rest((rewrite::ParameterSet{1} << schema.inputs.size()) - 1);
    if (!rest || (!axes.empty() && !findParameter(schema, axesParameter))) return {};
    std::vector<NamedArgument> arguments;
    if (!axes.empty())
      arguments.push_back(axesParameter == "axis" ? NamedArgument{"axis", {axes[0]}}
                                                  : NamedArgument{axesParameter, {axes}});
    for (size_t position = 0; position < inputs.size(); ++position)
      if (inputs[position]) arguments.push_back({schema.inputAt(position)->name, {inputs[position]}});
    llvm::append_range(arguments, *rest);
    const auto results = transaction_.build(
        {.written = &schema, .arguments = arguments, .outputCount = node.outputs().size()});
    return {results.begin(), results.end()};
  }

  Model& model_;
  Shapes& shapes_;
  rewrite::Transaction transaction_;
  const size_t maxRank_;
};

} // namespace

size_t lowerRank(Model& model, size_t maxRank, PassContext& context) {
  RankLowering lowering(model, maxRank, context);
  size_t count = 0;
  // New nodes come before the one that they replace, and so are not visited.
  walk(model, [&](Node& node) { count += lowering.rebuild(node) ? 1 : 0; });
  return count;
}

} // namespace graft::standard
