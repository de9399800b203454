#include "compiler/check/judge/probe.h"

#include "compiler/check/judge/quirks.h"
#include "graft/builder.h"
#include "graft/clone.h"
#include "graft/shape_inference.h"
#include "runtime/ir/numbers.h"
#include "runtime/ort/sandbox.h"
#include "runtime/verify/difference.h"
#include "runtime/verify/random.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

using verification::approximatedNoise;
using verification::isShort;
using verification::largestFinite;
using verification::roundedNoise;

constexpr unsigned noisyRuns = 10;

std::vector<double> numbersOf(const Tensor& tensor) {
  return tensor.toDoubles().value_or(std::vector<double>{});
}

Tensor floatsOf(ElementType type, Tensor::Dims dims, std::span<const double> numbers) {
  return {type, dims, Bytes::make(*Tensor::byteSizeOf(type, dims), [&](std::span<std::byte> data) {
            for (const auto& [index, number] : llvm::enumerate(numbers))
              storeBits(type, data.data(), index, encodeFloat(type, number));
          })};
}

void widen(std::vector<double>& spread, const Tensor& plain, const Tensor& noisy) {
  const std::vector<double> from = numbersOf(plain);
  const std::vector<double> to = numbersOf(noisy);
  spread.resize(from.size());
  for (size_t i = 0; i < from.size(); ++i) {
    if (to.size() == from.size() && (from[i] == to[i] || (std::isnan(from[i]) && std::isnan(to[i]))))
      continue;
    const double moved = to.size() == from.size() ? std::abs(from[i] - to[i]) : NAN;
    spread[i] = std::isnan(moved) ? INFINITY : std::max(spread[i], moved);
  }
}

} // namespace

Probe::Probe(const Model& model) : model_(model), session_(*instrumented()) {}

std::unique_ptr<Model> Probe::instrumented() {
  std::unique_ptr<Model> copy = *clone(model_);
  Graph& graph = copy->graph();
  Shapes& shapes = Shapes::of(*copy);
  std::vector<std::pair<Value*, const Value*>> results;
  const Node* original = model_.graph().firstNode();
  for (const Node& node : graph.nodes()) {
    for (const auto& [result, counterpart] : llvm::zip_equal(node.outputs(), original->outputs())) {
      if (!result) continue;
      results.emplace_back(result, counterpart);
      types_[counterpart] =
          shapes.facts(*result).isTensor() ? shapes.elementType(*result) : ElementType::Undefined;
    }
    original = original->next();
  }
  while (!graph.outputs().empty())
    graph.removeOutput(graph.outputs().size() - 1);

  for (auto [result, counterpart] : results) {
    const ElementType type = types_[counterpart];
    if (arithmeticOf(result->producer()->op()) >= Arithmetic::Rounded && isFloat(type)) {
      Value& noise = graph.addInput(copy->uniqueName("noise"), Type::tensor(type));
      Node& sum = Builder::after(*result->producer()).node(Op::Add, {result, &noise});
      for (Use& use : result->uses())
        if (use.user() != &sum) use.set(sum.output());
      noises_.push_back({counterpart, std::string(noise.name())});
      result = sum.output();
    }
    graph.addOutput(*result);
    shown_.push_back(counterpart);
  }
  return copy;
}

ort::Run Probe::run(FunctionRef<Tensor(const Value&)> noiseFor) const {
  Feed feed = feed_;
  for (const Noise& noise : noises_)
    feed.push_back({noise.input, noiseFor(*noise.result)});
  return ort::Sandbox::run(session_, feed);
}

bool Probe::observe(const Feed& feed) {
  feed_ = feed;
  // Adding this zero changes no number.
  const double zero = -0.0;
  const ort::Run plain =
      run([&](const Value& result) { return floatsOf(types_.lookup(&result), {}, {&zero, 1}); });
  observed_.clear();
  for (const auto& [value, datum] : llvm::zip(shown_, plain.outputs))
    observed_[value] = datum;
  return static_cast<bool>(plain);
}

Tensor Probe::tensorOf(const Value* value) const {
  if (!value) return {};
  if (value->constant()) return *value->constant();
  const auto given =
      llvm::find_if(feed_, [&](const NamedDatum& input) { return input.name == value->name(); });
  const Datum datum = value->isGraphInput() && given != feed_.end() ? given->datum : observed_.lookup(value);
  return datum.kind == Datum::Kind::Tensor ? datum.tensor() : Tensor();
}

std::vector<Tensor> Probe::tensorsOf(std::span<Value* const> values) const {
  std::vector<Tensor> tensors;
  for (const Value* value : values)
    tensors.push_back(tensorOf(value));
  return tensors;
}

bool Probe::anyNode(FunctionRef<bool(const Operands&)> holds) const {
  for (const Node& node : model_.graph().nodes()) {
    const std::vector<Tensor> inputs =
        node.is(Op::ConcatFromSequence) ? observed_.lookup(node.input(0)).tensors : tensorsOf(node.inputs());
    if (holds({node, inputs, tensorsOf(node.outputs())})) return true;
  }
  return false;
}

bool Probe::hasStrayShape() const {
  ShapeStepper stepper(model_);
  for (const Value* input : model_.graph().inputs())
    stepper.seed(*input, tensorOf(input));
  return anyNode([&](const Operands& operands) {
    if (!stepper.step(operands.node)) return true;
    for (const auto& [value, tensor] : llvm::zip_equal(operands.node.outputs(), operands.outputs)) {
      const Facts* facts = tensor ? stepper.facts(*value) : nullptr;
      const auto dims = facts ? facts->staticShape() : std::nullopt;
      if (dims && !llvm::equal(*dims, tensor.dims())) return true;
    }
    return false;
  });
}

bool Probe::isUnreliable() const {
  return hasStrayShape() || anyNode([](const Operands& operands) { return isUnspecified(operands); });
}

bool Probe::hasOverflow(std::optional<Op> apartFrom) const {
  return anyNode(
      [&](const Operands& operands) { return operands.node.op() != apartFrom && overflows(operands); });
}

bool Probe::hasUnderflow() const {
  return anyNode([](const Operands& operands) { return underflows(operands); });
}

Tensor Probe::noiseFor(const Value& result, FunctionRef<double()> draw) const {
  const Node& node = *result.producer();
  const Tensor tensor = tensorOf(&result);
  std::vector<double> numbers = numbersOf(tensor);
  std::vector<double> operands;
  const std::vector<Tensor> inputs = tensorsOf(node.inputs());
  for (const Tensor& operand : inputs)
    if (operand) llvm::append_range(operands, numbersOf(operand));

  // An approximation errs by a share of its range, and a sum by a share of its terms, which may have been
  // rounded when they were folded.
  double ulps = approximatedNoise * errorGrowth({node, inputs, {}});
  double floor = std::max(1.0, largestFinite(numbers));
  if (arithmeticOf(node.op()) != Arithmetic::Approximated) {
    ulps = llvm::all_of(operands, isShort) && llvm::all_of(numbers, isShort) ? 0 : roundedNoise;
    floor = node.is(Op::Add) || node.is(Op::Sub) ? largestFinite(operands) : 0;
  }
  const double share = ulps * epsilonOf(tensor.elementType());
  for (double& number : numbers) {
    const double size = share * std::max(floor, std::abs(number));
    number = std::isfinite(number) && size != 0 ? size * draw() : -0.0;
  }
  return floatsOf(tensor.elementType(), tensor.dims(), numbers);
}

std::vector<std::vector<double>> Probe::spread() const {
  std::vector<std::vector<double>> spreads;
  verification::Random random(0);
  for (unsigned round = 0; round < noisyRuns; ++round) {
    const auto draw = [&] { return round == 0 ? 1 : round == 1 ? -1 : random.pick({1.0, -1.0}); };
    const ort::Run noisy = run([&](const Value& result) { return noiseFor(result, draw); });
    size_t next = 0;
    for (const Value* output : model_.graph().outputs()) {
      const size_t index = llvm::find(shown_, output) - shown_.begin();
      const Datum plain = index < shown_.size() ? observed_.lookup(output) : Datum(tensorOf(output));
      for (const auto& [part, tensor] : llvm::enumerate(plain.tensors)) {
        spreads.resize(std::max(spreads.size(), ++next));
        const bool hasMoved = index < noisy.outputs.size() && part < noisy.outputs[index].tensors.size();
        widen(spreads[next - 1], tensor, hasMoved ? noisy.outputs[index].tensors[part] : tensor);
      }
    }
  }
  return spreads;
}

} // namespace graft::check
