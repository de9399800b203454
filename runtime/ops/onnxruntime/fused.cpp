// ONNX Runtime's fusions of activations, normalizations, matrix products and convolutions.
#include "runtime/ops/onnxruntime/contrib.h"

namespace graft::ops {
namespace {

/// The second input, if any, is added along the last axis.
void mapBiased(AxisMapper& mapper) {
  if (!mapper.has(1)) return mapUnary(mapper);
  if (mapper.rank() == 0) return;
  const Labels labels = mapper.label(0);
  mapper.label(1, labels.back());
  mapper.setResults(labels);
}

void mapLayerNormalization(AxisMapper& mapper) {
  const std::optional<int64_t> axis = fromFront(mapper.integer("axis", -1), std::ssize(mapper.shape(0)));
  if (!axis) return;
  const Labels labels = mapper.label(0);
  mapper.setRole(LabelSpan(labels).drop_front(*axis), Role::Mixed);
  for (const size_t position : {1, 2})
    mapper.broadcast(position, labels);
  mapper.setResult(0, labels);
}

/// The last result is the sum that is normalized. Not every kernel gives the statistics before it.
void inferSkipNormalization(Inference& call) {
  for (const size_t position : {0, 3})
    setResult(call, position, 0, call.shape(0));
}

void inferEmbedNormalization(Inference& call, ElementType type) {
  for (const size_t position : {0, 2}) {
    call.setType(position, type);
    call.set(position, {call.dim(0, 0), call.dim(0, 1), call.dim(2, 1)});
  }
  call.setType(1, ElementType::Int32);
  call.set(1, {call.dim(0, 0)});
}

void inferEmbed(Inference& call) { inferEmbedNormalization(call, call.input(2).elementType); }
void inferQuantizedEmbed(Inference& call) { inferEmbedNormalization(call, ElementType::Float); }

/// An operand of FusedMatMul as a stack of matrices. `transBatch` says that its rows come first.
DimVector stackOf(Dims shape, bool rowsComeFirst, bool isTransposed) {
  DimVector stack = copyOf(shape);
  if (rowsComeFirst) std::rotate(stack.begin(), stack.begin() + 1, stack.end() - 1);
  if (isTransposed) std::swap(stack.back(), stack[stack.size() - 2]);
  return stack;
}

void inferFusedMatMul(Inference& call) {
  const auto flag = [&](std::string_view name) { return call.integer(name) != 0; };
  if (!flag("transA") && !flag("transB") && !flag("transBatchA") && !flag("transBatchB"))
    return inferAs<Op::MatMul>(call);
  setResult(call, 0, 0, std::nullopt);
  if (call.input(0).dims.size() < 2 || call.input(1).dims.size() < 2) return;
  DimVector result = stackOf(call.input(0).dims, flag("transBatchA"), flag("transA"));
  DimVector right = stackOf(call.input(1).dims, flag("transBatchB"), flag("transB"));
  const Dim columns = right.pop_back_val();
  call.requireEqual(result.pop_back_val(), right.pop_back_val());
  const Dim rows = result.pop_back_val();
  call.broadcast(result, right);
  result.append({rows, columns});
  call.set(0, result);
}

} // namespace

Records fusedRecords() {
  static constexpr Record records[] = {
      contrib("BiasGelu", 2, "", {Broadcasting}, inferLikeInput, mapBiased),
      contrib("EmbedLayerNormalization", 9, "epsilon mask_index_type", {}, inferEmbed),
      contrib("FastGelu", 2, "", {Broadcasting}, inferLikeInput, mapBiased),
      contrib("FusedConv", 4,
              "activation activation_params auto_pad dilations group kernel_shape pads strides",
              {SlidingWindow}, inferAs<Op::Conv>),
      contrib("FusedGemm", 3,
              "activation activation_alpha activation_beta activation_gamma alpha beta transA transB", {},
              inferAs<Op::Gemm>),
      contrib("FusedMatMul", 2, "alpha transA transB transBatchA transBatchB", {Contraction},
              inferFusedMatMul),
      contrib("Gelu", 1, "", {Unary}, inferLikeInput, mapUnary),
      inDefaultDomain(contrib("LayerNormalization", 3, "axis epsilon stash_type", {Normalization},
                              inferLikeInput<1>, mapLayerNormalization)),
      contrib("QEmbedLayerNormalization", 18, "epsilon", {}, inferQuantizedEmbed),
      contrib("QuickGelu", 1, "alpha", {Unary}, inferLikeInput, mapUnary),
      inDefaultDomain(contrib("SimplifiedLayerNormalization", 2, "axis epsilon stash_type", {Normalization},
                              inferLikeInput<1>, mapLayerNormalization)),
      contrib("SkipLayerNormalization", 5, "epsilon", {Normalization}, inferSkipNormalization),
      contrib("SkipSimplifiedLayerNormalization", 4, "epsilon", {Normalization}, inferSkipNormalization),
  };
  return records;
}

} // namespace graft::ops
