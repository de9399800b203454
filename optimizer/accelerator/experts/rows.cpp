#include "optimizer/accelerator/experts/rows.h"

#include "runtime/fold/fold.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace graft::llm::experts {
namespace {

constexpr uint64_t maxRowBytes = uint64_t{1} << 28;

Dims shapeOf(Router& router, const Value& value) { return router.shapes.facts(value).dims; }

template <class Map>
std::shared_ptr<const RowLists> mapped(const RowLists& rows, Map map) {
  auto result = std::make_shared<RowLists>(rows);
  for (Ints& list : *result)
    std::ranges::transform(list, list.begin(), map);
  return result;
}

/// The axes that are not 1.
llvm::SmallVector<std::pair<Label, Dim>> wideAxes(Dims shape, const Labels& labels) {
  llvm::SmallVector<std::pair<Label, Dim>> axes;
  for (const auto [label, dim] : llvm::zip(labels, shape))
    if (dim != 1) axes.emplace_back(label, dim);
  return axes;
}

/// Runs the node on the numbers of its data's rows.
std::optional<Ints> selectedRows(Router& router, const View& source, const Value& result, size_t trial) {
  const Node& node = *result.producer();
  std::vector<Tensor> inputs(1);
  for (const Value* input : node.inputs().subspan(1))
    if (!inputs.emplace_back(input ? router.evaluate(trial, *input) : Tensor()) && input) return std::nullopt;
  std::optional<Ints> sizes = router.sizes(trial, *source.value);
  if (!sizes) return std::nullopt;
  for (const size_t feature : source.features)
    (*sizes)[feature] = 1;
  Ints numbers(std::accumulate(sizes->begin(), sizes->end(), int64_t{1}, std::multiplies()));
  std::iota(numbers.begin(), numbers.end(), 0);
  inputs[0] = Tensor::of<int64_t>(*sizes, numbers);
  const std::optional<fold::Tensors> results = fold::foldNode(node, inputs, {}, maxRowBytes);
  return results ? (*results)[result.outputIndex()].toInts() : std::nullopt;
}

std::optional<View> throughSelection(Router& router, const View& view, View source) {
  RowLists rows = *view.rows;
  for (size_t trial = 0; trial < rows.size(); ++trial) {
    if (rows[trial].empty()) continue;
    const std::optional<Ints> selected = selectedRows(router, source, *view.value, trial);
    if (!selected || *std::ranges::max_element(rows[trial]) >= std::ssize(*selected)) return std::nullopt;
    for (int64_t& row : rows[trial])
      row = (*selected)[row];
  }
  source.rows = std::make_shared<RowLists>(std::move(rows));
  return source;
}

/// A Where whose condition is the same for every choice, such as "this is no expert's number", picks one
/// side.
std::optional<View> throughWhere(Router& router, const View& view, const Node& node) {
  if (!router.isRouted(*node.input(0))) return std::nullopt;
  std::optional<int64_t> verdict;
  for (size_t trial = 0; trial < router.trialCount(); ++trial) {
    const Tensor condition = router.evaluate(trial, *node.input(0));
    if (!condition) return std::nullopt;
    for (const int64_t truth : condition.toInts().value_or(Ints())) {
      if (verdict && verdict != truth) return std::nullopt;
      verdict = truth;
    }
  }
  return verdict ? broadcastRows(router, view, *node.input(*verdict != 0 ? 1 : 2)) : std::nullopt;
}

} // namespace

Labels trailingLabels(size_t rank) { return llvm::to_vector<5>(llvm::seq(-static_cast<Label>(rank), 0)); }

llvm::SmallVector<Dim> rowShape(Shapes& shapes, const View& view) {
  const Dims dims = shapes.facts(*view.value).dims;
  llvm::SmallVector<Dim> shape(dims.begin(), dims.end());
  for (const size_t feature : view.features)
    shape[feature] = 1;
  return shape;
}

std::optional<View> alignRows(Router& router, const View& result, const Labels& resultLabels, View operand,
                              const Labels& operandLabels) {
  if (!router.shapes.rank(*operand.value)) return std::nullopt;
  const auto to = wideAxes(rowShape(router.shapes, result), resultLabels);
  const auto from = wideAxes(rowShape(router.shapes, operand), operandLabels);
  // A size that depends on the choices may be written differently on each side, and is checked at the ends.
  const auto isSame = [](const auto& a, const auto& b) {
    return a.first == b.first && (a.second == b.second || (!a.second.isStatic() && !b.second.isStatic()));
  };
  operand.rows = result.rows;
  if (std::ranges::equal(to, from, isSame)) return operand;

  struct Digit {
    int64_t stride, size;
  };
  llvm::SmallVector<Digit> digits;
  for (const auto& axis : from) {
    const auto* found = llvm::find(to, axis);
    if (found == to.end()) return std::nullopt;
    Dim stride = 1;
    for (const auto* inner = found + 1; inner != to.end(); ++inner)
      stride = stride * inner->second;
    if (!stride.isStatic() || !axis.second.isStatic()) return std::nullopt;
    digits.push_back({stride.value(), axis.second.value()});
  }
  operand.rows = mapped(*result.rows, [&](int64_t row) {
    int64_t source = 0;
    for (const auto [stride, size] : digits)
      source = source * size + row / stride % size;
    return source;
  });
  return operand;
}

std::optional<View> broadcastRows(Router& router, const View& result, Value& operand) {
  const Dims to = shapeOf(router, *result.value), from = shapeOf(router, operand);
  if (from.size() > to.size()) return std::nullopt;
  View source{&operand};
  for (const size_t feature : result.features)
    if (const size_t fromEnd = to.size() - feature;
        fromEnd <= from.size() && from[from.size() - fromEnd] != 1)
      source.features.push_back(from.size() - fromEnd);
  if (!source.features.empty() && source.features.size() != result.features.size()) return std::nullopt;
  return alignRows(router, result, trailingLabels(to.size()), source, trailingLabels(from.size()));
}

std::optional<View> lookThrough(Router& router, const View& view) {
  const Node* node = view.value->producer();
  const std::optional<AxisMap> map = node ? ops::axisMapOf(*node, router.shapes) : std::nullopt;
  if (map && node->is(Op::Where)) {
    const std::optional<View> source = throughWhere(router, view, *node);
    return source && source->features.size() == view.features.size() ? source : std::nullopt;
  }
  const bool isConcat = map && node->is(Op::Concat);
  if (!map || !hasTrait(node->op(), Trait::Movement) || (isConcat && node->inputs().size() != 1))
    return std::nullopt;

  const size_t output = view.value->outputIndex();
  View source{node->input(0), {}, view.rows};
  for (const size_t feature : view.features) {
    const auto axis =
        map->sourceOf(feature, shapeOf(router, *source.value), shapeOf(router, *view.value), output);
    // Indices that differ along the features take a row apart.
    const auto hasFeature = [&](const auto& operand) {
      return operand && operand->axisOf(map->result(output)[feature]);
    };
    if (!axis || llvm::any_of(llvm::drop_begin(map->inputs), hasFeature)) return std::nullopt;
    source.features.push_back(*axis);
  }
  if (hasTrait(node->op(), Trait::Reshaping) || isConcat) return source;
  const bool isAligned = llvm::all_of(map->roles, [](Role role) { return role == Role::Shared; });
  return isAligned ? alignRows(router, view, map->result(output), source, map->inputs[0]->labels)
                   : throughSelection(router, view, source);
}

std::optional<std::pair<RowLists, RowLists>> traceConcat(Router& router, const View& view) {
  const Node* node = view.value->producer();
  if (!node || !node->is(Op::Concat) || !router.shapes.facts(*view.value).staticShape()) return std::nullopt;
  const auto shape = rowShape(router.shapes, view);
  const std::optional<int64_t> axis = axisOf(*node, shape.size());
  if (!axis || llvm::is_contained(view.features, static_cast<size_t>(*axis))) return std::nullopt;

  struct Place {
    int64_t operand, index, size;
  };
  std::vector<Place> places;
  for (const auto [operand, part] : llvm::enumerate(node->inputs())) {
    const std::optional<Ints> sizes = router.shapes.facts(*part).staticShape();
    if (!sizes) return std::nullopt;
    for (int64_t index = 0; index < (*sizes)[*axis]; ++index)
      places.push_back({static_cast<int64_t>(operand), index, (*sizes)[*axis]});
  }
  const int64_t inner = productOf(Dims(shape).subspan(*axis + 1)).value(), count = std::ssize(places);
  const auto placeOf = [&](int64_t row) { return places[row / inner % count]; };
  const auto rowInPart = [&](int64_t row) {
    return (row / inner / count * placeOf(row).size + placeOf(row).index) * inner + row % inner;
  };
  return std::pair(*mapped(*view.rows, [&](int64_t row) { return placeOf(row).operand; }),
                   *mapped(*view.rows, rowInPart));
}

} // namespace graft::llm::experts
