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
  call.requireEqual(batch, call.dim(5, isBatchFirst ? 0 : 1));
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

void inferCausalConv(Call& call) {
  inferSameShape(call);
  const int64_t dilation = call.attribute("dilation") ? call.integer("dilation") : 1;
  call.set(1, {call.dim(0, 0), call.dim(0, 1), (call.dim(1, 2) - 1) * dilation});
}

/// The first input's shape, with `size` along the node's axis.
void setResizedAxis(Call& call, Dim size) {
  const std::optional<Dims> shape = call.shape(0, 1);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (axis) call.set(0, concatenated({shape->first(*axis), {&size, 1}, shape->subspan(*axis + 1)}));
}

/// The number of words that codes in groups of a radix take is left unknown.
void inferPack(Call& call) {
  call.setTypeFrom("output_type", ElementType::UInt8);
  const int64_t wordBits = bitWidth(call.outputType());
  const Dim codes = call.dim(0, call.integer("axis"));
  setResizedAxis(call, call.attribute("bits") && wordBits > 0
                           ? ceilDiv(codes * call.integer("bits"), wordBits)
                           : Dim::unknown());
}

void inferUnpack(Call& call) { setResizedAxis(call, elementAt(call.input(1), {})); }

void inferDequantizePacked(Call& call) {
  call.setTypeFrom("output_dtype", ElementType::Float);
  if (const auto shape = call.node().intsAttribute("shape"))
    call.set(0, DimVector(shape->begin(), shape->end()));
}

} // namespace

void addLayers(FunctionTable& table) {
  table.add({Op::GroupNormalization, Op::Hardmax, Op::InstanceNormalization, Op::LogSoftmax,
             Op::LpNormalization, Op::LRN, Op::MeanVarianceNormalization, Op::RMSNormalization,
             Op::RotaryEmbedding, Op::Softmax},
            inferSameShape);
  table.add({Op::GeGLU, Op::LogCumSumExp, Op::SwiGLU}, inferSameShape);
  table.add(Op::Pack, inferPack);
  table.add(Op::Unpack, inferUnpack);
  table.add(Op::DequantizePacked, inferDequantizePacked);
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
