#include "optimizer/batch/rows.h"

#include <algorithm>
#include <numeric>

namespace graft::batch {
namespace {

/// Where the opset can say so, a size of 0 is just that.
Value* reshape(const Emitter& emit, Value* data, const llm::Values& sizes) {
  Value* target = emit.concat(sizes, 0);
  Value* exact = emit.build(Op::Reshape, {{"data", data}, {"shape", target}, {"allowzero", int64_t{1}}});
  return exact ? exact : emit.build(Op::Reshape, {{"data", data}, {"shape", target}});
}

Value* moveAxis(const Emitter& emit, Value* data, int64_t rank, int64_t from, int64_t to) {
  if (from == to) return data;
  Ints permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return emit.transpose(data, permutation);
}

} // namespace

Value* splitRows(const Emitter& emit, Value* tensor, int64_t rank, int64_t axis, Value* count) {
  Value* rowSize = emit.build(Op::Div, {{"A", emit.sizes(tensor, axis, axis + 1)}, {"B", count}});
  Value* split = reshape(emit, tensor,
                         {emit.sizes(tensor, 0, axis), count, rowSize, emit.sizes(tensor, axis + 1, rank)});
  return moveAxis(emit, split, rank + 1, axis, 0);
}

Value* mergeRows(const Emitter& emit, Value* rows, int64_t rank, int64_t axis) {
  Value* split = moveAxis(emit, rows, rank + 1, 0, axis);
  Value* size = emit.build(
      Op::Mul, {{"A", emit.sizes(split, axis, axis + 1)}, {"B", emit.sizes(split, axis + 1, axis + 2)}});
  return reshape(emit, split, {emit.sizes(split, 0, axis), size, emit.sizes(split, axis + 2, rank + 1)});
}

Value* repeatAsRows(const Emitter& emit, Value* tensor, int64_t rank, Value* count) {
  return repeatAlong(emit, tensor, rank + 1, 0, count);
}

Value* repeatAlong(const Emitter& emit, Value* tensor, int64_t rank, int64_t axis, Value* count) {
  Value* target = emit.withEntry(emit.constant(Ints(rank, 1)), axis, count);
  return emit.build(Op::Expand, {{"input", tensor}, {"shape", target}});
}

} // namespace graft::batch
