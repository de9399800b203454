#include "optimizer/precision/operators.h"

#include "runtime/ops/record.h"

#include <llvm/ADT/STLExtras.h>

#include <array>

namespace graft::precision {
namespace {

/// Whether it is one of ONNX Runtime's operators whose floats are all `float` or all `float16`.
bool isUniformContrib(const Node& node, ElementType to) {
  // clang-format off
  static constexpr std::string_view names[] = {
      "Attention", "BiasGelu", "EmbedLayerNormalization", "FastGelu", "FusedMatMul", "Gelu", "GroupQueryAttention",
      "LayerNormalization", "MatMulNBits", "MultiHeadAttention", "QuickGelu", "RotaryEmbedding",
      "SimplifiedLayerNormalization", "SkipLayerNormalization", "SkipSimplifiedLayerNormalization"};
  // clang-format on
  const ops::Record& record = ops::recordOf(node);
  // A normalization's mean and deviation are always float.
  const bool givesStatistics = record.traits.has(Trait::Normalization) && (node.output(1) || node.output(2));
  return (to == ElementType::Float || to == ElementType::Float16) &&
         llvm::is_contained(names, record.signature.name) && !givesStatistics;
}

/// ONNX's own shape functions and function bodies, or runtimes, read these in one type whatever the schema
/// allows.
bool hasFixedType(Op op, std::string_view input) {
  return (op == Op::Resize && input == "roi") || (op == Op::Pad && input == "axes") ||
         (op == Op::CenterCropPad && input == "shape");
}

bool allows(const Node& node, const OperandSchema* operand, ElementType to) {
  // The attributes of ai.onnx.ml hold weights and keys of a fixed type.
  return node.operatorName().domain.empty() && operand && operand->allows(to);
}

} // namespace

bool isReader(const Node& node) {
  return node.is(Op::Cast) ? !node.hasReferenceAttribute() : hasTrait(node.op(), Trait::ShapeReader);
}

bool mayConvertInput(const Node& node, size_t position, ElementType to) {
  if (!node.schema()) return isUniformContrib(node, to);
  const OperandSchema* operand = node.schema()->inputAt(position);
  return allows(node, operand, to) && !hasFixedType(node.op(), operand->name);
}

bool mayConvertOutput(const Node& node, size_t position, ElementType to) {
  return node.schema() ? allows(node, node.schema()->outputAt(position), to) : isUniformContrib(node, to);
}

bool sharesType(const Node& node, size_t input, size_t output) {
  const OpSchema* schema = node.schema();
  return !schema || schema->inputAt(input)->typeVariable == schema->outputAt(output)->typeVariable;
}

bool worksOnBits(const Node& node) {
  using enum Op;
  return llvm::is_contained({BitCast, DequantizeLinear, DequantizePacked, DynamicQuantizeLinear, Pack,
                             QLinearConv, QLinearMatMul, QuantizeLinear, Unpack},
                            node.op());
}

Tensor fillOf(const Node& node) {
  const Attribute* value = node.attribute("value");
  if (!value) return Tensor::scalar(0.0F).reshaped(std::array<int64_t, 1>{1});
  return value->get<Tensor>() ? *value->get<Tensor>() : Tensor();
}

std::optional<size_t> maskPositionOf(const Node& node) {
  if (node.is(Op::Attention)) return 3;
  const std::string_view name = ops::recordOf(node).signature.name;
  if (name == "Attention" || name == "MultiHeadAttention") return 5;
  return name == "GroupQueryAttention" ? std::optional<size_t>(10) : std::nullopt;
}

bool hasTrait(const Unit& unit, Trait trait) {
  return unit.node && unit.kind != Unit::Kind::Port && ops::recordOf(*unit.node).traits.has(trait);
}

bool isAnyOf(const Unit& unit, std::initializer_list<Op> ops) {
  return llvm::any_of(ops, [&](Op op) { return unit.is(op); });
}

bool isAttention(const Unit& unit) {
  return unit.kind == Unit::Kind::Computation && maskPositionOf(*unit.node);
}

bool isProduct(const Unit& unit) {
  return hasTrait(unit, Trait::Contraction) || isAnyOf(unit, {Op::Conv, Op::ConvTranspose});
}

bool isLayer(const Unit& unit) {
  return llvm::any_of(unit.operands, [](const Operand& operand) {
    return operand.constant() && !operand.isMask &&
           llvm::count_if(operand.constant()->dims(), [](int64_t size) { return size > 1; }) > 1;
  });
}

bool isBounded(const Unit& unit) {
  using enum Op;
  return isAnyOf(unit, {Atan, Cos, Erf, HardSigmoid, Hardmax, Log, Sigmoid, Sign, Sin, Softsign, Tanh}) ||
         (hasTrait(unit, Trait::Normalization) && !unit.is(LogSoftmax));
}

bool handsOn(const Unit& unit, const Operand& operand) {
  using enum Op;
  if (unit.results.empty()) return false;
  if (unit.kind == Unit::Kind::Port || operand.index == Operand::fill) return true;
  if (isAnyOf(unit, {Cast, Clip, Concat, Max, Min, Where})) return true;
  if (isAnyOf(unit, {Pad, ScatterElements, ScatterND}))
    return operand.index % 2 == 0 && unit.node->stringAttribute("reduction").value_or("none") == "none";
  return operand.index == 0 &&
         (hasTrait(unit, Trait::Movement) || isAnyOf(unit, {ReduceMax, ReduceMin, Trilu}));
}

bool isFarBound(const Unit& unit, const Operand& operand) {
  using enum Op;
  if (!operand.constant() || operand.constant()->elementCount() != 1) return false;
  if (isAnyOf(unit, {Greater, GreaterOrEqual, Less, LessOrEqual})) return true;
  const bool isLower = unit.is(Max) || (unit.is(Clip) && operand.index == 1);
  const bool isUpper = unit.is(Min) || (unit.is(Clip) && operand.index == 2);
  const auto numbers = isLower || isUpper ? operand.constant()->toDoubles() : std::nullopt;
  return numbers && (numbers->front() < 0) == isLower;
}

} // namespace graft::precision
