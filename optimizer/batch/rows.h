// Takes a batch out of an axis and puts it into one.
//
// A batch is always the outermost part of its axis. With a batch of B on axis 1:
//
//   tensor [s, B*h, d]   -- split -->   rows [B, s, h, d]
//                        <-- merge --
#pragma once

#include "optimizer/accelerator/emitter.h"

namespace graft::batch {

using llm::Emitter;
using llm::Ints;

/// `count` is a list of one entry, the number of rows. `rank` is that of the tensor. As with an Emitter, a
/// null operand gives a null result.
Value* splitRows(const Emitter& emit, Value* tensor, int64_t rank, int64_t axis, Value* count);
Value* mergeRows(const Emitter& emit, Value* rows, int64_t rank, int64_t axis);
/// So many rows, each of which is `tensor`.
Value* repeatAsRows(const Emitter& emit, Value* tensor, int64_t rank, Value* count);
/// `tensor` with its `axis`, which has size 1, repeated `count` times.
Value* repeatAlong(const Emitter& emit, Value* tensor, int64_t rank, int64_t axis, Value* count);

} // namespace graft::batch
