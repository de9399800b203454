// ONNX Runtime's operators on quantized weights and activations. In the QLinear family, each operand is
// followed by its scale and its zero point.
#include "runtime/ops/onnxruntime/contrib.h"

namespace graft::ops {
namespace {

/// A product with a packed matrix of K rows and N columns.
void inferPackedMatMul(Inference& call) {
  setResult(call, 0, 0, std::nullopt);
  const std::optional<Dims> shape = call.shape(0, 1);
  if (shape && call.attribute("N") && call.integer("transB", 1) == 1)
    call.set(0, concatenated({shape->first(shape->size() - 1), DimVector{call.integer("N")}}));
}

void mapPackedMatMul(AxisMapper& mapper) {
  if (mapper.rank() == 0) return;
  Labels labels = mapper.label(0);
  mapper.setRole(labels.back(), Role::Fixed);
  labels.back() = mapper.newLabel(Role::Fixed);
  mapper.setResults(labels);
}

void inferGatherBlockQuantized(Inference& call) {
  setResult(call, 0, 2, std::nullopt);
  const std::optional<Dims> data = call.shape(0, 1), indices = call.shape(1);
  const auto axis = data && indices ? call.axis(call.integer("gather_axis"), data->size()) : std::nullopt;
  const ElementType stored = call.input(0).elementType;
  if (!axis || !isKnown(stored)) return;
  DimVector result = concatenated({data->first(*axis), *indices, data->subspan(*axis + 1)});
  // A byte holds several elements of the last axis.
  if (stored == ElementType::UInt8) {
    const int64_t bits = call.integer("bits", 4);
    if (*axis + 1 == data->size() || (bits != 2 && bits != 4 && bits != 8)) return;
    result.back() = result.back() * (8 / bits);
  }
  call.set(0, result);
}

void inferQuantize(Inference& call) {
  call.setType(0, call.has(2) ? call.input(2).elementType : ElementType::UInt8);
  inferSameShape(call);
}

void inferQGemm(Inference& call) {
  enum Input : uint8_t { A, B = 3, ResultScale = 7, ResultZeroPoint };
  call.setType(0, call.has(ResultScale) ? call.input(ResultZeroPoint).elementType : ElementType::Float);
  call.set(0, {call.dim(A, call.integer("transA") ? 1 : 0), call.dim(B, call.integer("transB") ? 0 : 1)});
}

/// Elementwise over the inputs at `positions`.
template <size_t typeSource, size_t... positions>
void inferBroadcastOf(Inference& call) {
  setResult(call, 0, typeSource, std::nullopt);
  DimVector result;
  for (const size_t position : {positions...}) {
    const std::optional<Dims> shape = call.shape(position);
    if (!shape) return;
    call.broadcast(result, *shape);
  }
  call.set(0, result);
}

/// The result's scale and zero point come first.
void inferQLinearConcat(Inference& call) {
  constexpr size_t first = 2, step = 3;
  setResult(call, 0, 1, std::nullopt);
  // The kernel lets an empty operand have any shape.
  for (size_t position = first; position < call.inputCount(); position += step)
    if (call.input(position).elementCount() == 0) return;
  const std::optional<Dims> shape = call.shape(first, 1);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  DimVector result = copyOf(*shape);
  for (size_t position = first + step; position < call.inputCount(); position += step) {
    if (call.input(position).rank() != shape->size()) return;
    for (const auto [i, size] : llvm::enumerate(call.input(position).dims))
      result[i] = i == *axis ? result[i] + size : call.requireEqual(result[i], size);
  }
  call.set(0, result);
}

void inferQLinearGlobalPool(Inference& call) {
  setResult(call, 0, 0, std::nullopt);
  const std::optional<Dims> shape = call.shape(0, 3);
  if (!shape) return;
  const int64_t channels = call.integer("channels_last") != 0 ? std::ssize(*shape) - 1 : 1;
  call.set(0, reduced(*shape, [&](int64_t axis) { return axis != 0 && axis != channels; }, true));
}

void inferQLinearReduceMean(Inference& call) {
  setResult(call, 0, 0, std::nullopt);
  const std::optional<Dims> shape = call.shape(0);
  const std::optional<Ints> axes = shape ? call.axes(call.staticList("axes"), shape->size()) : std::nullopt;
  if (!axes) return;
  const auto isReduced = [&](int64_t axis) { return axes->empty() || llvm::is_contained(*axes, axis); };
  call.set(0, reduced(*shape, isReduced, call.integer("keepdims") != 0));
}

} // namespace

Records quantizedRecords() {
  static constexpr Record records[] = {
      contrib("DequantizeLinear", 3, "axis", {}, inferLikeInput<1>),
      contrib("DynamicQuantizeLSTM", 12,
              "activation_alpha activation_beta activations clip direction hidden_size input_forget", {},
              inferAs<Op::LSTM>),
      contrib("DynamicQuantizeMatMul", 5, "", {}, inferAs<Op::MatMul>),
      contrib("GatherBlockQuantized", 4, "bits block_size gather_axis quantize_axis", {},
              inferGatherBlockQuantized),
      contrib("MatMulBnb4", 3, "K N block_size quant_type training_mode transB", {}, inferPackedMatMul),
      contrib("MatMulIntegerToFloat", 7, "", {}, inferAs<Op::MatMul, 2>),
      contrib("MatMulNBits", 6, "K N accuracy_level bits block_size weight_prepacked", {}, inferPackedMatMul,
              mapPackedMatMul),
      contrib("QGemm", 9, "alpha transA transB", {}, inferQGemm),
      contrib("QLinearAdd", 8, "", {}, inferBroadcastOf<0, 0, 3>),
      contrib("QLinearAveragePool", 5,
              "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides", {SlidingWindow},
              inferAs<Op::AveragePool>),
      contrib("QLinearConcat", SIZE_MAX, "axis", {}, inferQLinearConcat),
      contrib("QLinearConv", 9, "auto_pad channels_last dilations group kernel_shape pads strides",
              {SlidingWindow}, inferAs<Op::QLinearConv, 7>),
      contrib("QLinearGlobalAveragePool", 5, "channels_last", {}, inferQLinearGlobalPool),
      contrib("QLinearLeakyRelu", 5, "alpha", {Unary}, inferLikeInput, mapUnary),
      contrib("QLinearMul", 8, "", {}, inferBroadcastOf<0, 0, 3>),
      contrib("QLinearReduceMean", 5, "axes keepdims", {}, inferQLinearReduceMean),
      contrib("QLinearSigmoid", 5, "", {Unary}, inferLikeInput, mapUnary),
      contrib("QLinearSoftmax", 5, "axis opset", {Normalization}, inferLikeInput),
      contrib("QLinearWhere", 9, "", {}, inferBroadcastOf<1, 0, 1, 4>),
      contrib("QuantizeLinear", 3, "axis", {}, inferQuantize),
  };
  return records;
}

} // namespace graft::ops
