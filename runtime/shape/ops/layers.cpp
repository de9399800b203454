// Normalization, quantization, recurrence and attention.
#include "runtime/shape/ops/functions.h"

namespace graft::shape {
namespace {

void inferBatchNormalization(Call& call) {
  inferSameShape(call);
  for (size_t i = 1; i < call.outputCount(); ++i)
    call.set(i, call.shape(3));
}

void inferLayerNormalization(Call& call) {
  inferSameShape(call);
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  for (size_t i = 1; i < call.outputCount() && !call.node().hasReferenceAttribute(); ++i) {
    call.setType(i, static_cast<ElementType>(call.integer("stash_type")));
    if (axis) call.set(i, concatenated({shape->first(*axis), DimVector(shape->size() - *axis, 1)}));
  }
}

void inferDropout(Call& call) {
  inferSameShape(call);
  call.set(1, call.shape(0));
}

void inferQuantize(Call& call) {
  call.setTypeFrom("output_dtype", call.has(2) ? call.input(2).elementType : ElementType::UInt8);
  inferSameShape(call);
}

void inferDequantize(Call& call) {
  call.setTypeFrom("output_dtype", call.input(1).elementType);
  inferSameShape(call);
}

void inferDynamicQuantize(Call& call) {
  inferSameShape(call);
  call.set(1, Dims());
  call.set(2, Dims());
}

void inferRecurrent(Call& call) {
  call.shape(0, 3, 3);
  const bool isBatchFirst = call.integer("layout") != 0;
  const Dim steps = call.dim(0, isBatchFirst ? 1 : 0), batch = call.dim(0, isBatchFirst ? 0 : 1);
  const Dim directions = call.text("direction") == "bidirectional" ? 2 : 1;
  const Dim hidden = call.attribute("hidden_size") ? call.integer("hidden_size") : call.dim(2, 2);
  call.set(0, isBatchFirst ? DimVector{batch, steps, directions, hidden}
                           : DimVector{steps, directions, batch, hidden});
  for (size_t i = 1; i < call.outputCount(); ++i)
    call.set(i, isBatchFirst ? DimVector{batch, directions, hidden} : DimVector{directions, batch, hidden});
}

/// An operand of Attention, whether its heads have an axis of their own or are packed into the last.
struct Heads {
  Dim count, length, size;

  Heads(Call& call, size_t position, std::string_view countAttribute) {
    const bool isPacked = call.input(0).dims.size() == 3;
    count = isPacked ? call.integer(countAttribute) : call.dim(position, 1);
    length = call.dim(position, -2);
    size = isPacked ? floorDiv(call.dim(position, -1), count) : call.dim(position, -1);
  }
};

void inferAttention(Call& call) {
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

void inferLinearAttention(Call& call) {
  const Dim queryHeads = call.integer("q_num_heads"), heads = call.integer("kv_num_heads");
  const Dim batch = call.dim(0, 0), valueSize = floorDiv(call.dim(2, 2), heads);
  call.set(0, {batch, call.dim(0, 1), queryHeads * valueSize});
  if (!call.has(3)) call.setType(1, call.outputType());
  call.set(1, {batch, heads, floorDiv(call.dim(1, 2), heads), valueSize});
}

void inferCausalConv(Call& call) {
  inferSameShape(call);
  call.set(1, {call.dim(0, 0), call.dim(0, 1), call.dim(1, 2) - 1});
}

} // namespace

void addLayers(FunctionTable& table) {
  table.add({Op::GroupNormalization, Op::Hardmax, Op::InstanceNormalization, Op::LogSoftmax,
             Op::LpNormalization, Op::LRN, Op::MeanVarianceNormalization, Op::RMSNormalization,
             Op::RotaryEmbedding, Op::Softmax},
            inferSameShape);
  table.add(Op::BatchNormalization, inferBatchNormalization);
  table.add(Op::LayerNormalization, inferLayerNormalization);
  table.add(Op::Dropout, inferDropout);
  table.add(Op::QuantizeLinear, inferQuantize);
  table.add(Op::DequantizeLinear, inferDequantize);
  table.add(Op::DynamicQuantizeLinear, inferDynamicQuantize);
  table.add({Op::GRU, Op::LSTM, Op::RNN}, inferRecurrent);
  table.add(Op::Attention, inferAttention);
  table.add(Op::LinearAttention, inferLinearAttention);
  table.add(Op::CausalConvWithState, inferCausalConv);
}

} // namespace graft::shape
