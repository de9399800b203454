#include "runtime/verify/sensitivity.h"

#include "graft/clone.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/ir/numbers.h"
#include "runtime/ir/side_table.h"
#include "runtime/schema/traits.h"
#include "runtime/verify/arithmetic.h"
#include "runtime/verify/difference.h"
#include "runtime/verify/narrowing.h"
#include "runtime/verify/random.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::verification {

enum class NoisyModel::Site : uint8_t {
  /// By a share of each element.
  Rounded,
  Approximated,
  /// By a share of the tensor's mean magnitude, since terms cancel.
  Summed,
  /// By a share of 1: ONNX Runtime takes a Sigmoid as 0.5 plus a fraction.
  Sigmoid,
  /// As Approximated, and NaN stands for a query whose keys are all masked.
  Attended,
  /// It is about to be quantized, so all that would pass in an output may tip it over a step.
  Quantized,
};

namespace {

/// A right model's errors may be this many times the moves.
constexpr double margin = 3;

using Site = NoisyModel::Site;

Site siteAfter(const Node& node) {
  if (node.is(Op::Softmax) || node.is(Op::Attention)) return Site::Attended;
  if (node.is(Op::Sigmoid)) return Site::Sigmoid;
  if (arithmeticOf(node.op()) == Arithmetic::Rounded) return Site::Rounded;
  const bool isElementwise = hasTrait(node.op(), Trait::Unary) || hasTrait(node.op(), Trait::Broadcasting);
  return isElementwise ? Site::Approximated : Site::Summed;
}

/// Of a type narrower than float, ONNX Runtime rounds only the result.
double shareAt(Site site, ElementType type) {
  if (bitWidth(type) < 32) return epsilonOf(type);
  if (site == Site::Quantized) return defaultRelativeTolerance(type);
  return epsilonOf(type) *
         (site == Site::Rounded || site == Site::Sigmoid ? roundedNoise : approximatedNoise);
}

double meanMagnitude(std::span<const double> numbers) {
  double mean = 0;
  for (const double number : numbers)
    if (std::isfinite(number)) mean += std::abs(number) / static_cast<double>(numbers.size());
  return mean;
}

/// Rounding gives such a number only by chance. Many are counts or positions.
bool isExact(double number) {
  return isShort(number) || (std::abs(number) < 0x1p20 && number == std::trunc(number));
}

/// The type of an unknown operator's result is not known either, but ONNX Runtime's own give tensors.
bool mayBeFloats(const Value& value, Shapes& shapes) {
  const ElementType type = shapes.elementType(value);
  if (type != ElementType::Undefined) return shapes.facts(value).isTensor() && isFloat(type);
  const std::string_view domain = value.producer() ? value.producer()->operatorName().domain : "";
  return !shapes.facts(value).contained && (domain.empty() || domain == "com.microsoft");
}

/// The nodes that read the inputs' data. What follows from constants and shapes alone may be a size.
std::vector<Node*> nodesThatReadData(const Model& model) {
  std::vector<Node*> nodes;
  ValueTable<uint8_t> varies;
  walk(model, [&](Node& node) {
    bool readsData = node.hasSubgraphs();
    for (const Value* input : node.inputs())
      readsData |= input && !input->constant() && (input->isGraphInput() || varies.lookup(*input));
    if (!readsData || hasTrait(node.op(), Trait::ShapeReader)) return;
    for (const Value* result : node.outputs())
      if (result) varies[*result] = true;
    nodes.push_back(&node);
  });
  return nodes;
}

} // namespace

std::vector<double> narrowestTolerances(const Model& model) {
  const Graph& graph = model.graph();
  Shapes& shapes = Shapes::of(graph.model());
  ValueTable<double> tolerances;
  const auto follow = [&](const auto& self, const Graph& body) -> void {
    for (const Node& node : body.nodes()) {
      double inherited = 0;
      const auto inherit = [&](const Value* value) {
        if (value) inherited = std::max(inherited, tolerances.lookup(*value));
      };
      llvm::for_each(node.inputs(), inherit);
      for (const Graph* subgraph : node.subgraphs()) {
        self(self, *subgraph);
        llvm::for_each(subgraph->outputs(), inherit);
      }
      const bool rounds =
          arithmeticOf(node.op()) >= Arithmetic::Rounded || node.is(Op::Cast) || node.is(Op::CastLike);
      for (const Value* result : node.outputs()) {
        const ElementType type = result ? shapes.elementType(*result) : ElementType::Bool;
        if (isFloat(type) || type == ElementType::Undefined)
          tolerances[*result] = std::max(inherited, rounds ? defaultRelativeTolerance(type) : 0);
      }
    }
  };
  follow(follow, graph);
  std::vector<double> result;
  for (const Value* output : graph.outputs())
    result.push_back(std::max(tolerances.lookup(*output), Narrowing::of(model).tolerance));
  return result;
}

NoisyModel::NoisyModel(const Model& model)
    : session_(*withTaps(model),
               [this](int64_t tag, const Tensor& tensor) { return pass(taps_[tag], tensor); }) {}

std::unique_ptr<Model> NoisyModel::withTaps(const Model& model) {
  std::unique_ptr<Model> copy = *clone(model);
  const auto tap = [&](Builder place, Value& value, Tap how) -> Value& {
    taps_.push_back(std::move(how));
    return ort::insertTap(place, value, std::ssize(taps_) - 1);
  };
  std::vector<Node*> quantizers;
  std::vector<Value*> rounded;
  for (Node* node : nodesThatReadData(*copy)) {
    if (isQuantizer(*node) || node->is(Op::Round)) quantizers.push_back(node);
    if (arithmeticOf(node->op()) < Arithmetic::Rounded || node->callee() || node->hasSubgraphs()) continue;
    for (Value* result : node->outputs())
      if (result && mayBeFloats(*result, Shapes::of(*copy))) rounded.push_back(result);
  }
  copy->detach(Shapes::of(*copy));
  for (Node* node : quantizers)
    node->setInput(0, &tap(Builder::before(*node), *node->input(0),
                           {Site::Quantized, std::string(isQuantizer(*node) ? node->output()->name() : "")}));
  for (Value* value : rounded) {
    Value& tapped = tap(Builder::after(*value->producer()), *value, {siteAfter(*value->producer())});
    for (Use& use : value->uses())
      if (use.user() != tapped.producer()) use.set(&tapped);
    if (value->type()) tapped.setType(*value->type());
  }
  return copy;
}

const ort::Session& NoisyModel::session(unsigned round, QuantizerInputs* snapped) {
  round_ = round;
  snapped_ = snapped;
  metMaskedQuery_ = false;
  return session_;
}

Tensor NoisyModel::pass(const Tap& tap, const Tensor& tensor) {
  if (!snapped_ || tap.quantizer.empty()) return disturb(tap.site, tensor);
  if (round_ > 0) return snapped_->snap(tap.quantizer, tensor);
  snapped_->record(tap.quantizer, tensor);
  return tensor;
}

Tensor NoisyModel::disturb(Site site, const Tensor& tensor) {
  const ElementType type = tensor.elementType();
  if (!isFloat(type) || bitWidth(type) < 16 || (round_ == 0 && site != Site::Attended)) return tensor;
  const std::vector<double> numbers = *tensor.toDoubles();
  const double share = round_ == 0 ? 0 : shareAt(site, type);
  const double floor = bitWidth(type) < 32     ? 0
                       : site == Site::Sigmoid ? 1
                       : site == Site::Summed  ? meanMagnitude(numbers)
                                               : 0;
  const auto disturbed = [&](double number) {
    if (site == Site::Attended && std::isnan(number)) {
      metMaskedQuery_ = true;
      return encodeFloat(type, 0);
    }
    if (!std::isfinite(number) || (isExact(number) && site != Site::Sigmoid))
      return encodeFloat(type, number);
    // Equal numbers stay equal, as they do under rounding.
    const double sign = Random(std::bit_cast<uint64_t>(number) + round_).chance(0.5) ? 1 : -1;
    const double moved = number + sign * share * std::max(floor, std::abs(number));
    const uint64_t bits = encodeFloat(type, site == Site::Sigmoid ? std::clamp(moved, 0.0, 1.0) : moved);
    return std::isfinite(decodeFloat(type, bits)) ? bits : encodeFloat(type, number);
  };
  return {type, tensor.dims(), Bytes::make(tensor.byteSize(), [&](std::span<std::byte> data) {
            for (const auto [index, number] : llvm::enumerate(numbers))
              storeBits(type, data.data(), index, disturbed(number));
          })};
}

void Spread::widen(const Datum& plain, const Datum& noisy) {
  const std::optional<std::vector<double>> moves = errorsBeyond(plain, noisy, {0, 0});
  if (!moves) return;
  moves_.resize(moves->size());
  isUnstable_.resize(moves->size());
  for (const auto [index, move] : llvm::enumerate(*moves)) {
    if (std::isinf(move))
      isUnstable_[index] = true;
    else
      moves_[index] = std::max(moves_[index], move);
  }
}

double Spread::largest() const { return largestFinite(moves_); }

bool Spread::explains(const Datum& expected, const Datum& actual, const Tolerance& tolerance) const {
  const std::optional<std::vector<double>> errors = errorsBeyond(expected, actual, tolerance);
  if (!errors || errors->size() != moves_.size()) return false;
  double sum = 0;
  for (const auto [index, error] : llvm::enumerate(*errors)) {
    if (std::isinf(error) && !isUnstable_[index]) return false;
    if (std::isfinite(error)) sum += error;
  }
  return largestFinite(*errors) <= margin * largest() &&
         sum <= margin * std::accumulate(moves_.begin(), moves_.end(), 0.0);
}

} // namespace graft::verification
