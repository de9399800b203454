#include "runtime/schema/traits.h"

#include <algorithm>
#include <array>

namespace graft {
namespace {

using enum Op;

constexpr auto traitsByOp = [] {
  std::array<uint16_t, opCount> traits{};
  const auto mark = [&](Trait trait, std::initializer_list<Op> ops) {
    for (const Op op : ops)
      traits[static_cast<size_t>(op)] |= 1U << static_cast<int>(trait);
  };
  // clang-format off
  mark(Trait::Commutative, {Add, And, BitwiseAnd, BitwiseOr, BitwiseXor, Equal, Max, Mean, Min, Mul, Or, Sum, Xor});
  mark(Trait::Associative, {Add, And, BitwiseAnd, BitwiseOr, BitwiseXor, Max, Min, Mul, Or, Sum, Xor});
  mark(Trait::Random, {Bernoulli, Multinomial, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike});
  mark(Trait::UnaryElementwise, {
      Abs, Acos, Acosh, Asin, Asinh, Atan, Atanh, BitwiseNot, Cast, CastLike, Ceil, Celu, Clip, Cos, Cosh, Elu, Erf,
      Exp, Expm1, Floor, Gelu, HardSigmoid, HardSwish, Identity, IsInf, IsNaN, LeakyRelu, Log, Log1p, Mish, Neg, Not,
      Reciprocal, Relu, Round, Selu, Shrink, Sigmoid, Sign, Sin, Sinh, Softplus, Softsign, Sqrt, Swish, Tan,
      Tanh, ThresholdedRelu});
  mark(Trait::Broadcasting, {
      Add, And, BitShift, BitwiseAnd, BitwiseOr, BitwiseXor, Div, Equal, Greater, GreaterOrEqual, Less, LessOrEqual,
      Max, Mean, Min, Mod, Mul, Or, Pow, StringConcat, Sub, Sum, Where, Xor});
  mark(Trait::Reduction, {
      ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
      ReduceSumSquare});
  // clang-format on
  mark(Trait::SlidingWindow, {AveragePool, Conv, ConvInteger, ConvTranspose, LpPool, MaxPool, QLinearConv});
  mark(Trait::Reshaping, {Flatten, Reshape, Squeeze, Unsqueeze});
  mark(Trait::ShapeReader, {Shape, Size});
  return traits;
}();

struct MeaningChange {
  Op op;
  int opset;
};

/// Oldest first. A parameter that only moved, or a new one whose default keeps the old meaning, is no change.
constexpr MeaningChange meaningChanges[] = {
    {Scan, 9},                // The batch axis and sequence_lens went.
    {Resize, 11},             // Coordinates were asymmetric, and rounded down.
    {Hardmax, 13},            // These three flattened their input at `axis`.
    {LogSoftmax, 13},         //
    {Softmax, 13},            //
    {RoiAlign, 16},           // Pixels are shifted by a half.
    {DFT, 20},                // The default axis went from 1 to -2.
    {GridSample, 20},         // The modes were renamed.
    {GroupNormalization, 21}, // Scale and bias were per group.
    {HammingWindow, 29},      // The coefficients were 25/46 and 21/46.
};

} // namespace

bool hasTrait(Op op, Trait trait) {
  return (traitsByOp[static_cast<size_t>(op)] >> static_cast<int>(trait) & 1) != 0;
}

bool inputBroadcasts(Op op, size_t position) {
  switch (op) {
  case Gemm: return position == 2;
  case PRelu:
  case RMSNormalization: return position == 1;
  case LayerNormalization: return position == 1 || position == 2;
  case Attention: return position == 3;
  default: return hasTrait(op, Trait::Broadcasting);
  }
}

int meaningSince(Op op, int64_t opset) {
  int since = 0;
  for (const MeaningChange& change : meaningChanges)
    if (change.op == op && change.opset <= opset) since = change.opset;
  return since;
}

bool holdsElementType(const AttributeSchema& attribute) {
  constexpr std::string_view names[] = {"to", "dtype", "output_dtype", "stash_type", "softmax_precision"};
  return attribute.kind == AttributeKind::Int && std::ranges::find(names, attribute.name) != std::end(names);
}

bool isFlag(std::string_view attribute) {
  // clang-format off
  static constexpr std::string_view names[] = {
      "align_corners", "allowzero", "antialias", "ceil_mode", "count_include_pad", "detect_negative",
      "detect_positive", "exclude_outside", "exclusive", "fmod", "interleaved", "inverse", "is_causal",
      "keepdims", "largest", "new_axis", "noop_with_empty_axes", "onesided", "periodic", "reverse",
      "saturate", "select_last_index", "sorted", "training_mode", "transA", "transB", "upper"};
  // clang-format on
  return std::ranges::binary_search(names, attribute);
}

} // namespace graft
