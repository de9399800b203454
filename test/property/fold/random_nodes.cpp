#include "test/property/fold/random_nodes.h"

#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace graft::test {
namespace {

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::vector<std::string> choicesFor(Op op, std::string_view attribute) {
  if (attribute == "direction") return {"LEFT", "RIGHT"};
  if (attribute == "reduction") return {"none", "add", "mul", "max", "min"};
  if (attribute == "approximate") return {"none", "tanh"};
  if (attribute == "nearest_mode") return {"floor", "ceil", "round_prefer_floor", "round_prefer_ceil"};
  if (attribute == "keep_aspect_ratio_policy") return {"stretch", "stretch", "not_larger", "not_smaller"};
  if (attribute == "coordinate_transformation_mode")
    return {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"};
  if (op == Op::Resize || op == Op::Upsample) return {"nearest", "linear", "cubic"};
  if (op == Op::Pad) return {"constant", "edge", "reflect", "wrap"};
  if (op == Op::TensorScatter) return {"linear", "circular"};
  return {"DCR", "CRD"};
}

} // namespace

RandomNodes::Integers RandomNodes::several(int64_t count, int64_t low, int64_t high) {
  Integers numbers(count);
  for (int64_t& number : numbers)
    number = between(low, high);
  return numbers;
}

ElementType RandomNodes::typeFor(const OperandSchema& operand) {
  using enum ElementType;
  std::vector<ElementType> types;
  for (ElementType type :
       {Float, Float, Float, Double, Float16, Int64, Int64, Int32, Int8, UInt8, UInt64, Bool})
    if (operand.allows(type)) types.push_back(type);
  return types.empty() ? (operand.allows(String) ? String : Float) : types[between(0, std::ssize(types) - 1)];
}

Tensor RandomNodes::tensor(ElementType type, const Integers& dims, int64_t low, int64_t high) {
  const int64_t count = std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
  const Integers numbers =
      several(count, isFloat(type) || isSignedInteger(type) ? low : 0, type == ElementType::Bool ? 1 : high);
  if (type == ElementType::String) {
    std::vector<std::string> words;
    for (const int64_t length : numbers)
      words.emplace_back(length, static_cast<char>(between('a', 'z')));
    return {dims, std::move(words)};
  }
  std::vector<double> elements(numbers.begin(), numbers.end());
  if (isFloat(type) && oneIn(2))
    for (double& element : elements)
      element /= 4;
  if (isFloat(type) && !elements.empty() && allowsExtremes_ && oneIn(6))
    elements[between(0, count - 1)] =
        std::array<double, 5>{NAN, INFINITY, -INFINITY, -0.0, 1000}[between(0, 4)];
  return tensorOfLiterals(type, dims, elements);
}

RandomNodes::Integers RandomNodes::dimsLikeData() {
  Integers dims(dims_.begin() + (oneIn(3) ? between(0, rank_) : 0), dims_.end());
  for (int64_t& dim : dims)
    if (oneIn(5)) dim = oneIn(4) ? between(0, 4) : 1;
  return dims;
}

std::optional<RandomNodes::Integers> RandomNodes::listFor(Op op, std::string_view name) {
  // ONNX Runtime 1.24 can crash on a negative axis here.
  if (name == "axes" && op == Op::Resize) return several(listSize_, 0, rank_ - 1);
  if (name == "axes") return several(listSize_, -rank_, rank_);
  if (isAmong(name, {"starts", "ends"})) return several(listSize_, -5, 5);
  if (name == "steps") return several(listSize_, -2, 2);
  if (name == "pads") return several(2 * (oneIn(2) ? rank_ : listSize_), oneIn(3) ? -2 : 0, 2);
  if (name == "sizes") return several(rank_, 1, 7);
  if (name == "repeats") return several(rank_, 0, 3);
  if (name == "split") return several(outputCount_, 0, 2);
  if (name == "K") return several(1, 0, 3);
  if (isAmong(name, {"sequence_lens", "write_indices"})) return several(rank_ ? dims_[0] : 0, 0, 2);
  if (name == "shape" || (name == "input" && op == Op::ConstantOfShape))
    return oneIn(2) ? dimsLikeData() : several(listSize_, -1, 3);
  if (name != "perm") return std::nullopt;
  Integers permutation(rank_);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::shuffle(permutation.begin(), permutation.end(), random_);
  return permutation;
}

Tensor RandomNodes::operandFor(Op op, std::string_view name, ElementType type) {
  if (const auto list = listFor(op, name)) return tensorOfLiterals(type, Integers{std::ssize(*list)}, *list);
  if (name == "indices") return tensor(type, indexDims_, -2, 2);
  if (name == "updates") {
    Integers dims = indexDims_;
    if (op == Op::ScatterND && !dims.empty() && dims.back() <= rank_) {
      dims.pop_back();
      dims.insert(dims.end(), dims_.begin() + indexDims_.back(), dims_.end());
    }
    return tensor(type, dims, -9, 9);
  }
  if (name == "scales") return oneIn(2) ? tensor(type, {rank_}, 1, 9) : tensor(type, {0}, 0, 0);
  if (name == "roi") return tensor(type, {2 * rank_}, 0, 3);
  if (name == "values") return tensor(type, {2}, -9, 9);
  if (name == "condition" && op == Op::Compress) return tensor(type, several(1, 0, 3), 0, 1);
  if (name == "axis") return tensor(type, {}, -rank_, rank_);
  if (isAmong(name, {"y_scale", "y_zero_point"}))
    return tensor(type, Integers(listSize_ == 1 ? 1 : 0, 2), 1, 4);
  if (isAmong(name, {"min", "max", "start", "limit", "delta", "k", "depth", "constant_value", "ratio",
                     "training_mode"}))
    return tensor(type, {}, -4, 4);
  return tensor(type, dimsLikeData(), -9, 9);
}

Attribute::Payload RandomNodes::attributeFor(const OpSchema& schema, const AttributeSchema& attribute) {
  const std::string_view name = attribute.name;
  switch (attribute.kind) {
  case AttributeKind::Ints: return listFor(schema.op, name).value_or(Integers());
  case AttributeKind::Float: return static_cast<float>(between(1, 6)) / 2;
  case AttributeKind::Floats: return std::vector<float>(rank_, static_cast<float>(between(2, 6)) / 2);
  case AttributeKind::Tensor: return tensor(typeFor(schema.outputs[0]), {1}, -9, 9);
  case AttributeKind::String: {
    const auto choices = choicesFor(schema.op, name);
    return choices[between(0, std::ssize(choices) - 1)];
  }
  default:
    if (holdsElementType(attribute)) return static_cast<int64_t>(typeFor(schema.outputs[0]));
    if (name == "num_outputs") return outputCount_;
    if (name == "blocksize") return between(1, 2);
    return isAmong(name, {"axis", "start", "end", "k"}) ? between(-rank_, rank_) : between(0, 1);
  }
}

Node& RandomNodes::add(Graph& graph, const OpSchema& schema) {
  // ONNX Runtime loses infinities or NaN in these, and can crash on an empty reduction.
  allowsExtremes_ = !isAmong(schema.name, {"PRelu", "Erf", "ReduceLogSumExp"});
  const bool allowsEmpty = !hasTrait(schema.op, Trait::Reduction);
  // It interpolates along any axes only in a matrix.
  rank_ = isAmong(schema.name, {"Resize", "Upsample"}) ? 2 : between(oneIn(4) ? 0 : 1, 4);
  dims_ = oneIn(3) ? Integers(rank_, between(2, 4)) : several(rank_, allowsEmpty && oneIn(5) ? 0 : 1, 4);
  indexDims_ = several(oneIn(2) ? rank_ : between(0, 2), oneIn(8) ? 0 : 1, 2);
  listSize_ = between(oneIn(4) ? 0 : 1, 2);
  outputCount_ = between(schema.minOutputs, std::min(schema.maxOutputs, 3));

  std::map<std::string_view, ElementType> types;
  std::vector<Value*> inputs(between(schema.minInputs, std::min(schema.maxInputs, 5)));
  for (size_t position = 0; position < inputs.size(); ++position) {
    const OperandSchema& operand = *schema.inputAt(position);
    // ONNX Runtime takes the lists of these two only as int64, whatever their schemas say. Its OneHot has
    // few kernels for other indices and depths.
    const bool wantsInt64 =
        (operand.typeVariable == "Tind" && (schema.op == Op::Pad || schema.op == Op::CenterCropPad)) ||
        (schema.op == Op::OneHot && position < 2 && !oneIn(4));
    const ElementType type =
        types.try_emplace(operand.typeVariable, wantsInt64 ? ElementType::Int64 : typeFor(operand))
            .first->second;
    const bool isData = position == 0 && schema.op != Op::Range && schema.op != Op::ConstantOfShape;
    inputs[position] =
        &graph.constant(isData ? tensor(type, dims_, -9, 9) : operandFor(schema.op, operand.name, type));
  }
  std::vector<Attribute> attributes;
  for (const AttributeSchema& attribute : schema.attributes)
    // `round_mode` concerns only float8e8m0, and newer ONNX Runtimes refuse it for other types.
    if (attribute.required || (attribute.name != "round_mode" && oneIn(2)))
      attributes.emplace_back(attribute.name, attributeFor(schema, attribute));

  Node& node = graph.createNode(schema.op, inputs, std::move(attributes), outputCount_);
  graph.append(node);
  for (Value* output : node.outputs())
    graph.addOutput(*output);
  return node;
}

} // namespace graft::test
