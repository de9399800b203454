// Gather and GatherND, where the indices pick from the axis that holds the batch, or where each row has
// indices of its own. Both are done on rows: `x[0, j]` becomes `rows[:, 0, j]`.
#include "optimizer/batch/batcher.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace graft::batch {
namespace {

/// Constant indices into a batch of `rows`, such as `b * length + j`.
struct BatchedIndices {
  Ints elements;
  Tensor::Dims dims;
  /// Of each `depth` elements, the one at `component` picks from the batch's axis, where a row has `rowSize`.
  int64_t depth, component, rowSize, rows;

  /// Whether index `b` of `axis` picks from row `b` what index 0 picks from row 0.
  bool followRowsAlong(size_t axis) const {
    if (dims[axis] != rows) return false;
    int64_t stride = 1;
    for (const int64_t size : dims.subspan(axis + 1))
      stride *= size;
    return llvm::all_of(llvm::seq<int64_t>(std::ssize(elements)), [&](int64_t i) {
      const int64_t row = i / stride % rows, first = elements[i - row * stride];
      if (i % depth != component) return elements[i] == first;
      return first >= 0 && first < rowSize && elements[i] == first + row * rowSize;
    });
  }
};

} // namespace

bool Batcher::looksUpInRows(const Node& node, const AxisMap& map) const {
  if (!node.is(Op::Gather) && !node.is(Op::GatherND)) return false;
  const std::optional<int64_t> axis = axisOf(node.input(0));
  if (!axis) return false;
  const Label label = map.inputs[0]->labels[*axis];
  return map.roles[label] == Role::Indexed || (axisOf(node.input(1)) && !map.inputs[1]->axisOf(label));
}

Status Batcher::followLookup(Node& node, const AxisMap& map) {
  const Emitter emit = before(node);
  Value &data = *node.input(0), *indices = node.input(1);
  const int64_t rank = rankOf(*node.output()), indexRank = rankOf(*indices), dataAxis = *axisOf(&data);
  if (rank == 0) return refuse(node, "its result is a scalar, which has no axis for a batch");

  int64_t axis = 0;
  if (batch_.size != 1) {
    const std::optional<Ints> elements = indices->constant() ? indices->constant()->toInts() : std::nullopt;
    const Status mixesRows = refuse(node, "its indices are not known to pick the same from each row");
    const std::optional<int64_t> size = shapeOf(data)[dataAxis].asStatic();
    if (!elements || !size) return mixesRows;
    const bool hasTuples = node.is(Op::GatherND);
    const Tensor::Dims dims = indices->constant()->dims();
    const int64_t batchRank = node.intAttribute("batch_dims").value_or(0);
    const BatchedIndices batched{
        *elements,           dims,       hasTuples ? dims.back() : 1, hasTuples ? dataAxis - batchRank : 0,
        *size / batch_.size, batch_.size};
    int64_t along = batchRank;
    while (along < indexRank - hasTuples && !batched.followRowsAlong(along))
      ++along;
    if (along == indexRank - hasTuples) return mixesRows;
    indices = emit.slice(indices, along, 0, 1);
    axis = static_cast<int64_t>(*map.outputs[0]->axisOf(map.inputs[1]->labels[along]));
  }
  Value* rows = indices ? lookUpInRows(emit, node, rowsOf(emit, data), *indices) : nullptr;
  return replace(node, mergeRows(emit, rows, rank, axis), axis);
}

/// The rows of the node's result, from those of its data.
Value* Batcher::lookUpInRows(const Emitter& emit, const Node& node, Value* rows, Value& indices) {
  const auto gatherND = [&](Value* data, Value* tuples, int64_t batchRank) {
    return emit.build(Op::GatherND, {{"data", data}, {"indices", tuples}, {"batch_dims", batchRank}});
  };
  if (node.is(Op::GatherND))
    return gatherND(rows, rowsOf(emit, indices), node.intAttribute("batch_dims").value_or(0) + 1);
  const int64_t rank = rankOf(*node.input(0)), axis = *llm::axisOf(node, rank), indexRank = rankOf(indices);
  if (!axisOf(&indices))
    return emit.build(Op::Gather, {{"data", rows}, {"indices", &indices}, {"axis", axis + 1}});

  // GatherND picks from the leading axes, and puts those of the indices first.
  const auto order = [](std::initializer_list<std::pair<int64_t, int64_t>> runs) {
    Ints permutation{0};
    for (const auto& [begin, end] : runs)
      llvm::append_range(permutation, llvm::seq(begin + 1, end + 1));
    return permutation;
  };
  Value* wide = emit.build(Op::Cast, {{"input", rowsOf(emit, indices)}, {"to", ElementType::Int64}});
  Value* picked = gatherND(emit.transpose(rows, order({{axis, axis + 1}, {0, axis}, {axis + 1, rank}})),
                           emit.build(Op::Unsqueeze, {{"data", wide}, {"axes", Ints{indexRank + 1}}}), 1);
  return emit.transpose(
      picked,
      order({{indexRank, indexRank + axis}, {0, indexRank}, {indexRank + axis, indexRank + rank - 1}}));
}

} // namespace graft::batch
