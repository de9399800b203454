// Attention, and the other layers that run along a sequence of tokens.
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

/// An operand of Attention, whether its heads have an axis of their own or are packed into the last.
struct Heads {
  Dim count, length, size;

  Heads(Inference& call, size_t position, std::string_view countAttribute) {
    const bool isPacked = call.input(0).dims.size() == 3;
    count = isPacked ? call.integer(countAttribute) : call.dim(position, 1);
    length = call.dim(position, -2);
    size = isPacked ? floorDiv(call.dim(position, -1), count) : call.dim(position, -1);
  }
};

void inferAttention(Inference& call) {
  const std::optional<Dims> shape = call.shape(0, 3, 4);
  if (!shape) return;
  const Heads query(call, 0, "q_num_heads"), key(call, 1, "kv_num_heads"), value(call, 2, "kv_num_heads");
  const Dim batch = shape->front(), total = call.has(4) ? call.dim(4, 2) + key.length : key.length;
  call.requireEqual(query.size, key.size);
  if (shape->size() == 3)
    call.set(0, {batch, query.length, query.count * value.size});
  else
    call.set(0, {batch, query.count, query.length, value.size});
  call.set(1, {batch, key.count, total, key.size});
  call.set(2, {batch, value.count, total, value.size});
  call.set(3, {batch, query.count, query.length, total});
}

/// The number of heads in an input: the size of its second axis, or in three dimensions what `attribute`
/// says.
int64_t headCount(const AxisMapper& mapper, size_t position, std::string_view attribute) {
  if (mapper.rank(position) == 3 || mapper.integer(attribute) != 0) return mapper.integer(attribute);
  return mapper.dim(position, 1).asStatic().value_or(0);
}

void mapAttention(AxisMapper& mapper) {
  enum Input : uint8_t { Queries, Keys, Values, Mask, PastKeys, PastValues, Lengths };
  enum Output : uint8_t { Result, PresentKeys, PresentValues, Scores };
  const int64_t queryHeads = headCount(mapper, Queries, "q_num_heads"),
                heads = headCount(mapper, Keys, "kv_num_heads");
  const bool seesPositions = mapper.integer("is_causal") != 0 || mapper.attribute("left_window_size") ||
                             mapper.attribute("right_window_size");
  const Label batch = mapper.newLabel(),
              head = mapper.newLabel(queryHeads > 0 && heads > 0 ? Role::Grouped : Role::Fixed);
  const Label query = mapper.newLabel(seesPositions ? Role::Mixed : Role::Shared);
  const Label fresh = mapper.newLabel(mapper.has(Lengths) ? Role::Fixed : Role::Mixed);
  const Label keySize = mapper.newLabel(Role::Mixed), valueSize = mapper.newLabel(Role::Mixed);
  Label total = fresh;
  if (mapper.has(PastKeys)) {
    // After the softmax, each score depends on all keys.
    if (mapper.node().output(Scores) && mapper.integer("qk_matmul_output_mode") == 3) return;
    const Label past = mapper.newLabel();
    total = mapper.newLabel(Role::Joined);
    mapper.addWindow({total, past, mapper.dim(PastKeys, 2)});
    mapper.addWindow({total, fresh, mapper.dim(Keys, -2), mapper.dim(PastKeys, 2)});
    mapper.label(PastKeys, {batch, head, past, keySize});
    mapper.label(PastValues, {batch, head, past, valueSize});
  }
  // In three dimensions, the last axis holds all heads.
  const auto layout = [&](Label tokens, Label size) {
    return mapper.rank() == 3 ? Labels{batch, tokens, head} : Labels{batch, head, tokens, size};
  };
  mapper.label(Queries, layout(query, keySize));
  mapper.label(Keys, layout(fresh, keySize));
  mapper.label(Values, layout(fresh, valueSize));
  mapper.broadcast(Mask, {batch, head, query, total});
  mapper.label(Lengths, batch);
  mapper.setResult(Result, layout(query, valueSize));
  mapper.setResult(PresentKeys, {batch, head, total, keySize});
  mapper.setResult(PresentValues, {batch, head, total, valueSize});
  mapper.setResult(Scores, {batch, head, query, total});
  mapper.setGroups({Queries, Mask}, {Result, Scores}, queryHeads, "q_num_heads");
  mapper.setGroups({Keys, Values, PastKeys, PastValues}, {PresentKeys, PresentValues}, heads, "kv_num_heads");
}

void mapRotaryEmbedding(AxisMapper& mapper) {
  if (mapper.rank() != 3 && mapper.rank() != 4) return;
  const Labels data = mapper.label(0);
  const Label batch = data[0], tokens = data[data.size() - 2], pairs = mapper.newLabel(Role::Fixed);
  if (data.size() == 4) mapper.setRole(data[3], Role::Fixed);
  // The tables have a row for each token, or for each position that the last input names.
  const Labels table =
      mapper.has(3) ? Labels{mapper.newLabel(Role::Indexed), pairs} : Labels{batch, tokens, pairs};
  for (const size_t position : {1, 2})
    mapper.label(position, table, mapper.has(3) ? 0 : 1);
  mapper.label(mapper.map.indicesInput = 3, {batch, tokens}, 1);
  mapper.setResults(data);
  if (const int64_t heads = mapper.integer("num_heads"); heads != 0 || data.size() == 3) {
    mapper.setRole(data[data.size() == 3 ? 2 : 1], heads > 0 ? Role::Grouped : Role::Fixed);
    mapper.setGroups({0}, {0}, heads, "num_heads");
  }
}

void inferLinearAttention(Inference& call) {
  const int64_t keyHeads = call.integer("kv_num_heads"), ownHeads = call.integer("v_num_heads");
  const Dim valueHeads = ownHeads > 0 ? ownHeads : keyHeads;
  const Dim resultHeads = ownHeads > 0 ? ownHeads : call.integer("q_num_heads");
  const Dim batch = call.dim(0, 0), steps = call.dim(0, 1);
  const Dim keySize = floorDiv(call.dim(1, 2), keyHeads), valueSize = floorDiv(call.dim(2, 2), valueHeads);
  call.set(0, {batch, steps, resultHeads * valueSize});
  for (size_t i = 1; i < call.outputCount() && !call.has(3); ++i)
    call.setType(i, call.outputType());
  call.set(1, {batch, valueHeads, keySize, valueSize});
  call.set(2, {batch, steps, valueHeads, keySize, valueSize});
}

void inferCausalConv(Inference& call) {
  inferSameShape(call);
  const int64_t dilation = call.attribute("dilation") ? call.integer("dilation") : 1;
  call.set(1, {call.dim(0, 0), call.dim(0, 1), (call.dim(1, 2) - 1) * dilation});
}

void inferRecurrent(Inference& call) {
  call.shape(0, 3, 3);
  const bool isBatchFirst = call.integer("layout") != 0;
  const Dim steps = call.dim(0, isBatchFirst ? 1 : 0), batch = call.dim(0, isBatchFirst ? 0 : 1);
  call.requireEqual(batch, call.dim(5, isBatchFirst ? 0 : 1));
  const Dim directions = call.text("direction") == "bidirectional" ? 2 : 1;
  const Dim hidden = call.attribute("hidden_size") ? call.integer("hidden_size") : call.dim(2, 2);
  call.set(0, isBatchFirst ? DimVector{batch, steps, directions, hidden}
                           : DimVector{steps, directions, batch, hidden});
  for (size_t i = 1; i < call.outputCount(); ++i)
    call.set(i, isBatchFirst ? DimVector{batch, directions, hidden} : DimVector{directions, batch, hidden});
}

void mapRecurrent(AxisMapper& mapper) {
  const bool isBatchFirst = mapper.integer("layout") != 0;
  const Label batch = mapper.newLabel();
  const auto withBatch = [&](size_t rank) {
    Labels labels = mapper.newLabels(rank - 1, Role::Fixed);
    labels.insert(isBatchFirst ? labels.begin() : labels.end() - 1, batch);
    return labels;
  };
  mapper.label(0, withBatch(3));
  mapper.label(4, batch);
  for (const size_t state : {5, 6})
    mapper.label(state, withBatch(3));
  for (size_t position = 0; position < mapper.map.outputs.size(); ++position)
    mapper.setResult(position, withBatch(position == 0 ? 4 : 3));
}

} // namespace

Records attentionRecords() {
  static constexpr Record records[] = {
      {Op::Attention, {}, inferAttention, nullptr, mapAttention},
      {Op::CausalConvWithState, {}, inferCausalConv},
      {Op::GRU, {}, inferRecurrent, nullptr, mapRecurrent},
      {Op::LinearAttention, {}, inferLinearAttention},
      {Op::LSTM, {}, inferRecurrent, nullptr, mapRecurrent},
      {Op::RNN, {}, inferRecurrent, nullptr, mapRecurrent},
      {Op::RotaryEmbedding, {}, inferSameShape, nullptr, mapRotaryEmbedding},
  };
  return records;
}

} // namespace graft::ops
