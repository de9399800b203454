#include "optimizer/accelerator/experts/combine.h"

#include "runtime/schema/traits.h"

#include <numeric>

namespace graft::llm::experts {
namespace {

/// The first node after `value` that sums, scatters or drops its rows, with the value that it reads.
std::pair<Node*, Value*> findCollector(Router& router, Value& product) {
  bool hasAdded = false;
  for (Value* value = &product;;) {
    Node* node = onlyReader(*value);
    if (!node || !node->output()) break;
    const Op op = node->op();
    if ((op == Op::ScatterElements || op == Op::ScatterND) && node->input(2) == value) return {node, value};
    if (op == Op::ReduceSum && !hasAdded) return {node, value};
    if (op == Op::Where && !hasAdded && node->input(1) == value && holdsOnlyZeros(*node->input(2)) &&
        router.shapes.facts(*node->input(0)).elementCount() == 1)
      return {node, value};
    const bool passesOn =
        changesLayout(*node) ||
        llvm::is_contained({Op::Cast, Op::Div, Op::Expand, Op::Identity, Op::Mul, Op::Slice, Op::Where}, op);
    // The results of an expert that ran on all tokens are summed by Add, and need nothing more.
    const bool accumulates = op == Op::Add && !hasAdded && !router.shapes.facts(*value).staticShape();
    if (!passesOn && !accumulates) break;
    hasAdded |= accumulates;
    value = node->output();
  }
  return {nullptr, &product};
}

/// The row of the base that each row of a scatter's updates goes to.
std::optional<Ints> scatteredRows(Router& router, const Node& scatter, size_t trial) {
  const Ints sizes = *router.shapes.facts(*scatter.input(0)).staticShape();
  const Value* indices = scatter.input(1);
  // The indices of ScatterElements repeat along the features.
  if (const Node* repeat = indices->producer();
      scatter.is(Op::ScatterElements) && repeat && repeat->is(Op::Expand)) {
    const Dims from = router.shapes.facts(*repeat->input(0)).dims;
    if (from.size() == 2 && from[1] == 1 && !from[0].isStatic()) indices = repeat->input(0);
  }
  const Tensor tensor = router.evaluate(trial, *indices);
  const std::optional<Ints> numbers = tensor && tensor.rank() != 0 ? tensor.toInts() : std::nullopt;
  if (!numbers) return std::nullopt;
  const size_t width = tensor.dims().back();
  const bool isByElement = scatter.is(Op::ScatterElements);
  if (width == 0 || (isByElement ? sizes.size() != 2 || axisOf(scatter, 2) != 0 : width + 1 != sizes.size()))
    return std::nullopt;
  Ints rows;
  for (llvm::ArrayRef rest = *numbers; !rest.empty(); rest = rest.drop_front(width)) {
    if (isByElement && !llvm::all_equal(rest.take_front(width))) return std::nullopt;
    int64_t row = 0;
    for (const auto [index, size] : llvm::zip(rest.take_front(isByElement ? 1 : width), sizes))
      row = row * size + (index < 0 ? index + size : index);
    rows.push_back(row);
  }
  return rows;
}

std::shared_ptr<const RowLists> firstRows(size_t trialCount, FunctionRef<size_t(size_t)> countIn) {
  auto lists = std::make_shared<RowLists>();
  for (size_t trial = 0; trial < trialCount; ++trial) {
    Ints& rows = lists->emplace_back(countIn(trial));
    std::iota(rows.begin(), rows.end(), 0);
  }
  return lists;
}

bool combinesByScatter(Router& router, const Node& scatter, Combine& combine) {
  const std::string_view reduction = scatter.stringAttribute("reduction").value_or("none");
  if ((reduction != "add" && reduction != "none") ||
      combine.root.features[0] + 1 != router.shapes.rank(*combine.root.value))
    return false;
  combine.overwrites = reduction == "none";
  combine.term.base = scatter.input(0);
  for (size_t trial = 0; trial < router.trialCount(); ++trial) {
    std::optional<Ints> rows = scatteredRows(router, scatter, trial);
    if (!rows) return false;
    combine.tokens.push_back(*std::move(rows));
  }
  combine.root.rows =
      firstRows(router.trialCount(), [&](size_t trial) { return combine.tokens[trial].size(); });
  return true;
}

/// For rows of a fixed number, which `sum` adds up unless it is null.
bool combinesInPlace(Router& router, const Node* sum, Combine& combine) {
  View& root = combine.root;
  const auto shape = rowShape(router.shapes, root);
  const Dim count = productOf(shape);
  const std::optional<Ints> summed = sum ? axesOf(*sum, "axes", shape.size()) : Ints();
  if (!count.isStatic() || !summed || llvm::is_contained(*summed, static_cast<int64_t>(root.features[0])))
    return false;
  root.rows =
      firstRows(router.trialCount(), [&](size_t /*trial*/) { return static_cast<size_t>(count.value()); });

  View result{combine.term.result};
  const bool keepsAxes = router.shapes.rank(*result.value) == shape.size();
  const Labels labels = trailingLabels(shape.size());
  Labels kept;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis == root.features[0]) result.features = {kept.size()};
    if (keepsAxes || !llvm::is_contained(*summed, static_cast<int64_t>(axis))) kept.push_back(labels[axis]);
  }
  const auto rows = rowShape(router.shapes, result);
  const std::optional<View> aligned = alignRows(router, root, labels, result, kept);
  if (!aligned || productOf(Dims(rows).subspan(result.features[0])) != 1) return false;
  combine.tokens = *aligned->rows;
  return true;
}

} // namespace

Result<Combine> findCombine(Router& router, const Weighting& weighting) {
  Value& product = *weighting.mul->output();
  const auto [collector, last] = findCollector(router, product);
  Combine combine{.term = {.result = collector ? collector->output() : &product, .isProduct = !collector},
                  .root = {last}};
  const Dim width = router.shapes.facts(product).dims[weighting.feature];
  const Dims shape = router.shapes.facts(*last).dims;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == width) combine.root.features = {axis};

  const Facts& result = router.shapes.facts(*combine.term.result);
  if (collector && collector->is(Op::Where)) combine.predicate = collector->input(0);
  combine.term.hasPredicate = combine.predicate != nullptr;
  const bool isScatter = collector && !collector->is(Op::ReduceSum) && !combine.predicate;
  if (!combine.root.features.empty() && result.staticShape() &&
      result.elementCount() == width * router.tokenCount() &&
      (isScatter ? result.dims.back() == width && combinesByScatter(router, *collector, combine)
                 : combinesInPlace(router, combine.predicate ? nullptr : collector, combine)))
    return combine;
  return failure((collector ? collector : weighting.mul)->place(),
                 "it is not clear how an expert's weighted results get from here to their tokens");
}

} // namespace graft::llm::experts
