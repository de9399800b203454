#include "compiler/check/judge/quirks.h"

#include "compiler/check/generate/constraint.h"
#include "runtime/verify/difference.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <map>
#include <numeric>

namespace graft::check {
namespace {

/// Without axes if there is no such tensor.
Shape shapeAt(std::span<const Tensor> tensors, size_t position) {
  if (position >= tensors.size() || !tensors[position]) return {};
  return {tensors[position].dims().begin(), tensors[position].dims().end()};
}

bool castsOutOfRange(const Tensor& from, ElementType to) {
  if (!isFloat(from.elementType()) || !isInteger(to)) return false;
  const double limit = std::ldexp(1, static_cast<int>(bitWidth(to)) - (isSignedInteger(to) ? 1 : 0));
  const double least = isSignedInteger(to) ? -limit : 0;
  return anyElement(from, [&](double number) { return !(std::trunc(number) >= least && number < limit); });
}

bool windowOverhangs(const Operands& pool) {
  if (pool.node.stringAttribute("auto_pad").value_or("").starts_with("SAME")) return false;
  const auto entry = [&](std::string_view name, size_t index, int64_t usual) {
    const auto list = pool.node.intsAttribute(name);
    return list && index < list->size() ? (*list)[index] : usual;
  };
  const Tensor::Dims sizes = pool.inputs[0].dims().subspan(2);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t padded = entry("pads", axis, 0) + sizes[axis] + entry("pads", sizes.size() + axis, 0);
    if ((entry("kernel_shape", axis, 1) - 1) * entry("dilations", axis, 1) >= padded) return true;
  }
  return false;
}

bool hasMisfitWeights(const Operands& recurrence) {
  const Node& node = recurrence.node;
  const int64_t directions = node.stringAttribute("direction") == "bidirectional" ? 2 : 1;
  const int64_t hidden = node.intAttribute("hidden_size").value_or(0);
  const int64_t gates = hidden * (node.is(Op::LSTM) ? 4 : node.is(Op::GRU) ? 3 : 1);
  const Tensor::Dims data = recurrence.inputs[0].dims();
  const std::vector<int64_t> state{directions, data[1], hidden};
  const std::vector<int64_t> shapes[] = {{directions, gates, data[2]},
                                         {directions, gates, hidden},
                                         {directions, 2 * gates},
                                         {data[1]},
                                         state,
                                         state,
                                         {directions, 3 * hidden}};
  for (const auto& [operand, shape] : llvm::zip(recurrence.inputs.subspan(1), shapes))
    if (operand && !llvm::equal(operand.dims(), shape)) return true;
  return false;
}

/// A size of 1 is broadcast from one operand to another, as in NumPy.
bool hasLabelOfTwoSizes(const Operands& einsum) {
  const llvm::StringRef terms =
      llvm::StringRef(einsum.node.stringAttribute("equation").value_or("")).split("->").first;
  std::map<char, int64_t> sizes;
  for (const auto& [term, operand] : llvm::zip(llvm::to_vector(llvm::split(terms, ',')), einsum.inputs)) {
    std::map<char, int64_t> own;
    const auto differs = [&](auto&& labels, auto&& dims) {
      for (const auto& [label, size] : llvm::zip(llvm::make_filter_range(labels, llvm::isAlpha), dims)) {
        if (own.try_emplace(label, size).first->second != size) return true;
        if (size != 1 && sizes.try_emplace(label, size).first->second != size) return true;
      }
      return false;
    };
    const auto [leading, trailing] = term.split("...");
    if (differs(leading, operand.dims()) || differs(llvm::reverse(trailing), llvm::reverse(operand.dims())))
      return true;
  }
  return false;
}

/// From opset 19 on, ONNX Runtime counts an axis's padding with the end of another.
bool countsWrongPadding(const Node& pool) {
  if (pool.schema()->sinceVersion < 19 || pool.intAttribute("count_include_pad") != 1) return false;
  const size_t axes = pool.intsAttribute("kernel_shape").value_or(std::span<const int64_t>()).size();
  if (axes > 1 && pool.stringAttribute("auto_pad").value_or("").starts_with("SAME")) return true;
  const std::span<const int64_t> pads = pool.intsAttribute("pads").value_or(std::span<const int64_t>());
  for (size_t axis = 0; axis < pads.size() / 2; ++axis)
    if (pads[2 * axis + 1] != pads[pads.size() / 2 + axis]) return true;
  return false;
}

bool hasMisfitBias(const Operands& convolution) {
  const Shape bias = shapeAt(convolution.inputs, 2);
  return !bias.empty() && bias.count() != shapeAt(convolution.outputs, 0).dim(1);
}

/// ONNX Runtime does not look at the shapes of empty operands.
bool hasMisfitPart(const Operands& concat) {
  const bool stacks = concat.node.intAttribute("new_axis") == 1;
  const auto across = [&](size_t position) {
    const Shape shape = shapeAt(concat.inputs, position);
    return stacks ? shape : shape.with(concat.node.intAttribute("axis").value_or(0), 0);
  };
  for (size_t position = 1; position < concat.inputs.size(); ++position)
    if (across(position) != across(0)) return true;
  return false;
}

/// Tensors of rank 3 and of rank 4 both have their positions along the last axis but one.
bool hasMisfitKeys(const Operands& attention) {
  const auto shape = [&](size_t position) { return shapeAt(attention.inputs, position); };
  const auto isMisfit = [&](size_t key, size_t value) {
    const bool isThere = !shape(key).empty();
    return isThere &&
           (shape(key).slice(0, -1) != shape(value).slice(0, -1) || shape(key).dim(0) != shape(0).dim(0));
  };
  const auto headSize = [&](size_t position, std::string_view heads) {
    const int64_t count = shape(position).rank() == 3 ? attention.node.intAttribute(heads).value_or(0) : 1;
    return count > 0 && shape(position).dim(-1) % count == 0 ? shape(position).dim(-1) / count : -1;
  };
  const int64_t size = headSize(0, "q_num_heads");
  return isMisfit(1, 2) || isMisfit(4, 5) || size < 0 || headSize(1, "kv_num_heads") != size ||
         headSize(2, "kv_num_heads") < 0;
}

/// ONNX Runtime refuses such a mask beside operands of rank 4, and reads past it beside those of rank 3.
bool hasMaskOfOneQuery(const Operands& attention) {
  const Shape mask = shapeAt(attention.inputs, 3);
  return mask.rank() >= 2 && mask.dim(-2) != shapeAt(attention.inputs, 0).dim(-2);
}

/// A query whose keys are all masked gets zeros. Older releases of ONNX Runtime give it NaN or an average.
bool hasQueryWithoutKeys(const Operands& attention) {
  const Shape shape = shapeAt(attention.inputs, 3);
  if (shape.empty()) return false;
  const Tensor& mask = attention.inputs[3];
  const ElementType type = mask.elementType();
  const double masked = type == ElementType::Bool      ? 0
                        : type == ElementType::Float16 ? -65504
                                                       : std::numeric_limits<float>::lowest();
  // A causal query may see no key but the first.
  const int64_t visible = attention.node.intAttribute("is_causal") == 1 ? 1 : shape.back();
  const std::vector<double> terms = mask.toDoubles().value_or(std::vector<double>{});
  for (auto row = terms.begin(); row != terms.end(); row += shape.back())
    if (std::none_of(row, row + visible, [&](double term) { return term > masked; })) return true;
  return false;
}

/// ONNX Runtime 1.24 gets the later heads of a group wrong.
bool hasPackedHalfGroups(const Operands& attention) {
  const Tensor& query = attention.inputs[0];
  return query.elementType() == ElementType::Float16 && query.dims().size() == 3 &&
         attention.node.intAttribute("q_num_heads") != attention.node.intAttribute("kv_num_heads");
}

/// Where the last bit of a score is worth more than 1, rounding decides which of two equal keys wins.
bool hasHugeScores(const Operands& attention) {
  double score = std::abs(attention.node.floatAttribute("scale").value_or(1));
  for (const Tensor& operand : attention.inputs.first(2))
    score *= verification::largestFinite(operand.toDoubles().value_or(std::vector<double>{}));
  return score > 0x1p24;
}

/// ONNX Runtime caps the scores after it has added the mask, and numbers the stages in that order.
bool capsAfterMask(const Operands& attention) {
  const Node& node = attention.node;
  const bool isMasked =
      (attention.inputs.size() > 3 && attention.inputs[3]) || node.intAttribute("is_causal") == 1;
  const int64_t stage = node.intAttribute("qk_matmul_output_mode").value_or(0);
  const bool showsStage = node.outputs().size() > 3 && (stage == 1 || stage == 2);
  return node.floatAttribute("softcap").value_or(0) != 0 ? isMasked || showsStage : isMasked && showsStage;
}

/// There must be a target for each score, apart from the axis of the classes, and a weight for each class.
bool hasMisfitTargets(const Operands& loss) {
  const Shape scores = shapeAt(loss.inputs, 0);
  const Shape targets = shapeAt(loss.inputs, 1);
  const Shape weights = shapeAt(loss.inputs, 2);
  if (targets.empty() || targets.dim(0) != scores.dim(0) || targets.slice(1) != scores.slice(2)) return true;
  if (!weights.empty() && weights != Shape{scores.dim(1)}) return true;
  const std::optional<int64_t> ignored = loss.node.intAttribute("ignore_index");
  return anyElement(loss.inputs[1], [&](double target) {
    return target != ignored && (target < 0 || target >= static_cast<double>(scores.dim(1)));
  });
}

bool hasMisfitTables(const Operands& rotary) {
  const Shape x = shapeAt(rotary.inputs, 0);
  const Shape table = shapeAt(rotary.inputs, 1);
  const Shape positions = shapeAt(rotary.inputs, 3);
  const int64_t heads =
      x.rank() == 3 ? std::max<int64_t>(rotary.node.intAttribute("num_heads").value_or(1), 1) : 1;
  const int64_t turned = rotary.node.intAttribute("rotary_embedding_dim").value_or(0);
  const int64_t width = turned != 0 ? turned : x.dim(-1) / heads;
  const Shape tokens{x.dim(0), x.dim(-2)};
  if (2 * table.dim(-1) != width || table != shapeAt(rotary.inputs, 2)) return true;
  if (positions.empty()) return table.slice(0, -1) != tokens;
  return positions != tokens || table.rank() != 2 ||
         anyElement(rotary.inputs[3], [&](double position) { return position < 0 || position >= table[0]; });
}

bool leavesIntegers(const Operands& power) {
  return anyElement(power.inputs[1],
                    [](double exponent) { return exponent < 0 || exponent != std::trunc(exponent); }) ||
         anyElement(power.outputs[0], [](double result) { return std::abs(result) >= INT32_MAX; });
}

bool reaches(const Operands& operands, double limit) {
  return llvm::any_of(operands.inputs, [&](const Tensor& operand) {
    return anyElement(operand, [&](double number) { return std::abs(number) >= limit; });
  });
}

/// On some processors, ONNX Runtime adds pairs of products of signed and unsigned bytes in 16 bits. A bias
/// may overflow the sums too.
bool maySaturate(const Operands& product) {
  bool hasSigned = false, hasUnsigned = false, hasLargeBias = false;
  for (const Tensor& operand : product.inputs) {
    const auto exceeds = [&](ElementType type, double limit) {
      return operand && operand.elementType() == type &&
             anyElement(operand, [&](double n) { return std::abs(n) > limit; });
    };
    hasSigned |= exceeds(ElementType::Int8, 64);
    hasUnsigned |= exceeds(ElementType::UInt8, 64);
    hasLargeBias |= exceeds(ElementType::Int32, 0x1p24);
  }
  return (hasSigned && hasUnsigned) || hasLargeBias;
}

/// The number of neighbouring elements that are normalized together, or 0.
int64_t normalizedRun(const Operands& operands) {
  const Node& node = operands.node;
  const Shape shape = shapeAt(operands.inputs, 0);
  switch (node.op()) {
  case Op::LayerNormalization: return shape.slice(node.intAttribute("axis").value_or(-1)).count();
  case Op::GroupNormalization:
    return shape.slice(1).count() / std::max<int64_t>(node.intAttribute("num_groups").value_or(1), 1);
  case Op::InstanceNormalization: return shape.slice(2).count();
  default: return 0;
  }
}

} // namespace

bool hitsQuirk(const Operands& operands) {
  const Tensor& first = operands.inputs[0];
  const ElementType type = first.elementType();
  // Up to release 1.26, these compare the lower halves of an int64 with a sign.
  if (llvm::is_contained({Op::Clip, Op::Max, Op::Min, Op::Sign}, operands.node.op()) &&
      type == ElementType::Int64 && reaches(operands, 0x1p31))
    return true;
  switch (operands.node.op()) {
  case Op::Attention:
    return hasMisfitKeys(operands) || hasMaskOfOneQuery(operands) || hasPackedHalfGroups(operands) ||
           hasHugeScores(operands) || hasQueryWithoutKeys(operands) || capsAfterMask(operands);
  case Op::AveragePool: return windowOverhangs(operands) || countsWrongPadding(operands.node);
  case Op::BitShift:
    return anyElement(operands.inputs[1], [&](double count) { return count >= bitWidth(type); });
  case Op::Cast:
  case Op::CastLike: return castsOutOfRange(first, operands.outputs[0].elementType());
  case Op::Clip:
    return llvm::any_of(operands.inputs.subspan(1), [](const Tensor& bound) {
      return anyElement(bound, [](double number) { return std::isnan(number); });
    });
  case Op::Concat:
  case Op::ConcatFromSequence: return hasMisfitPart(operands);
  case Op::Conv:
  case Op::ConvTranspose: return hasMisfitBias(operands);
  case Op::ConvInteger:
  case Op::MatMulInteger:
  case Op::QLinearConv:
  case Op::QLinearMatMul: return maySaturate(operands);
  case Op::Einsum: return hasLabelOfTwoSizes(operands);
  // It loses all but the first string of each block.
  case Op::Gather: return type == ElementType::String;
  case Op::GRU:
  case Op::LSTM:
  case Op::RNN: return hasMisfitWeights(operands);
  // ONNX Runtime rounds the statistics to float16, though they are floats.
  case Op::LayerNormalization: return type == ElementType::Float16 && operands.node.outputs().size() > 1;
  case Op::LpPool:
  case Op::MaxPool: return windowOverhangs(operands);
  // ONNX Runtime leaves out the term that keeps the divisor from 0.
  case Op::MeanVarianceNormalization: return hasNonFinite(operands.outputs[0]);
  // It takes this remainder of doubles.
  case Op::Mod:
    return operands.node.intAttribute("fmod") == 1 && isInteger(type) && reaches(operands, 0x1p53);
  case Op::NegativeLogLikelihoodLoss:
  case Op::SoftmaxCrossEntropyLoss: return hasMisfitTargets(operands);
  case Op::Pow: return isInteger(type) && leavesIntegers(operands);
  case Op::RotaryEmbedding: return hasMisfitTables(operands);
  // ONNX Runtime gives 0 for a NaN of this type, and NaN for any other.
  case Op::Sign: return bitWidth(type) == 16 && hasNonFinite(first);
  default: return false;
  }
}

double errorGrowth(const Operands& operands) {
  const auto length = static_cast<size_t>(normalizedRun(operands));
  if (length == 0) return 1;
  const std::vector<double> numbers = operands.inputs[0].toDoubles().value_or(std::vector<double>{});
  const double epsilon = std::abs(operands.node.floatAttribute("epsilon").value_or(0)) + 1e-30;
  double growth = 1;
  for (std::span<const double> left = numbers; left.size() >= length; left = left.subspan(length)) {
    const double mean = std::accumulate(left.begin(), left.begin() + length, 0.0) / length;
    double variance = 0;
    for (const double number : left.first(length))
      variance += (number - mean) * (number - mean) / length;
    growth = std::max(growth, mean * mean / (variance + epsilon));
  }
  return growth;
}

} // namespace graft::check
