// The layers of transformers.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

/// The row of a table of angles that serves a token.
Elements rowOfToken(Call& call, const Terms& tokens, Term half) {
  Array *positions = call.findInput(3), &cos = call.input(1);
  const Terms table = call.dims(cos, positions ? 2 : 3);
  call.require(equal(call.dims(call.input(2), table.size()), table) && equal(table.back(), half));
  call.require(equal(positions ? call.dims(*positions, 2) : slice(table, 0, 2), tokens));
  if (!positions) return nullptr;
  call.requireOfEach(*positions, [=](Term position) { return 0 <= position && position < table[0]; });
  return [=](const Terms& token) { return positions->at(token); };
}

void rotaryEmbedding(Call& call) {
  Array &x = call.input(0), &cos = call.input(1), &sin = call.input(2);
  call.require(x.rank() == 3 || x.rank() == 4);
  const Terms dims = x.dims();
  const bool isPacked = dims.size() == 3;
  const Term heads = isPacked ? call.scalarOr("num_heads", 0) : 1, size = quotient(dims.back(), heads);
  call.require(heads > 0 && equal(heads * size, dims.back()));
  const Term stated = call.scalar("rotary_embedding_dim");
  const Term width = call.world.branch(equal(stated, 0)) ? size : stated, half = quotient(width, 2);
  call.require(0 <= width && width <= size);
  // ONNX Runtime also takes odd sizes, and nothing says what it makes of an odd width.
  const Term isEven = equal(2 * half, width), stray = call.world.fresh(Sort::Real);
  call.require(World::followsRuntime() || (isEven && equal(remainder(size, 2), 0)));
  const size_t sequence = isPacked ? 1 : 2;
  const Elements row = rowOfToken(call, {dims[0], dims[sequence]}, half);
  const bool isInterleaved = call.flag("interleaved");
  call.give(dims, [=, &x, &cos, &sin](const Terms& index) {
    const Term column = isPacked ? remainder(index.back(), size) : index.back();
    const Term isReal = isInterleaved ? equal(remainder(column, 2), 0) : column < half;
    const Term gap = isInterleaved ? 1 : half;
    const Terms token{index[0], index[sequence]};
    const Term pair = isInterleaved ? quotient(column, 2) : choice(isReal, column, column - half);
    const Terms angle = joined(row ? Terms{row(token)} : token, {pair});
    const auto beside = [&](Term offset) {
      return x.at(with(index, index.size() - 1, index.back() + offset));
    };
    const Term turned =
        x.at(index) * cos.at(angle) + choice(isReal, -beside(gap), beside(-gap)) * sin.at(angle);
    return choice(column < width, choice(isEven, turned, stray), x.at(index));
  });
}

} // namespace

Rows attentionRows() {
  static constexpr Row rows[] = {{Op::RotaryEmbedding, rotaryEmbedding}};
  return rows;
}

} // namespace graft::ops::meanings
