#include "optimizer/accelerator/experts/router.h"

#include "runtime/fold/fold.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

#include <numeric>

namespace graft::llm::experts {
namespace {

constexpr size_t mixedTrials = 6;
/// Of the chains of nodes that are followed. Those that exporters write are a tenth as long.
constexpr int maxDepth = 200, maxBakedDepth = 6;
constexpr uint64_t maxTrialBytes = uint64_t{1} << 28;

uint64_t scrambled(uint64_t number) {
  return llvm::xxh3_64bits(llvm::ArrayRef(reinterpret_cast<const uint8_t*>(&number), sizeof number));
}

Tensor arbitraryNumbers(ElementType type, const Ints& sizes) {
  std::vector<double> numbers(std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies()));
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = 0.25 + static_cast<double>(scrambled(i) % 64) / 128;
  return fold::evaluate(Op::Cast, {Tensor::of<double>(sizes, numbers)}, {{"to", static_cast<int64_t>(type)}});
}

} // namespace

bool Router::hasFixedSizes(const Node& topK) {
  Shapes& shapes = Shapes::of(topK.graph().model());
  return llvm::all_of(std::array{topK.input(0), topK.output(1)}, [&](const Value* value) {
    return shapes.facts(*value).staticShape() && shapes.facts(*value).elementCount() != 0;
  });
}

Router::Router(Node& topK) : shapes(Shapes::of(topK.graph().model())), topK_(topK) {
  const Facts& scores = shapes.facts(*topK.input(0));
  expertCount_ = scores.dims.back().value();
  tokenCount_ = scores.elementCount().value() / expertCount_;
  slotCount_ = shapes.facts(*topK.output(1)).dims.back().value();

  Ints order(expertCount_);
  std::iota(order.begin(), order.end(), 0);
  uint64_t draws = 0;
  for (int64_t trial = 0; trial < expertCount_ + static_cast<int64_t>(mixedTrials); ++trial) {
    Ints& choices = choices_.emplace_back();
    for (int64_t i = 0; i < tokenCount_ * slotCount_; ++i) {
      const int64_t slot = i % slotCount_;
      std::swap(order[slot], order[slot + scrambled(++draws) % (expertCount_ - slot)]);
      choices.push_back(trial < expertCount_ ? (trial + slot) % expertCount_ : order[slot]);
    }
  }
  seenSizes_.resize(choices_.size());
}

bool Router::chose(size_t trial, int64_t token, int64_t expert) const {
  return llvm::is_contained(llvm::ArrayRef(choices_[trial]).slice(token * slotCount_, slotCount_), expert);
}

bool Router::followsFromChoices(const Value& value) const {
  const Outcome outcome = outcomes_.lookup({0, &value});
  return outcome.tensor && !outcome.isArbitrary;
}

std::optional<Ints> Router::sizes(size_t trial, const Value& value) const {
  const std::optional<Dims> shape = shapes.shape(value);
  if (!shape) return std::nullopt;
  Ints numbers;
  for (const Dim dim : *shape) {
    const auto seen = std::ranges::find(seenSizes_[trial], dim, &std::pair<Dim, int64_t>::first);
    if (!dim.isStatic() && seen == seenSizes_[trial].end()) return std::nullopt;
    numbers.push_back(dim.isStatic() ? dim.value() : seen->second);
  }
  return numbers;
}

Router::Outcome Router::compute(size_t trial, const Value& value, int depth) {
  if (value.constant()) return {*value.constant()};
  if (const auto known = outcomes_.find({trial, &value}); known != outcomes_.end()) return known->second;
  Outcome outcome = depth < maxDepth ? computeAnew(trial, value, depth) : Outcome();
  if (outcome.tensor && outcome.isArbitrary && !isFloat(outcome.tensor.elementType())) outcome = {};
  if (const std::optional<Dims> shape = shapes.shape(value); shape && outcome.tensor && !sizes(trial, value))
    for (const auto [dim, size] : llvm::zip(*shape, outcome.tensor.dims()))
      if (!dim.isStatic()) seenSizes_[trial].emplace_back(dim, size);
  return outcomes_[{trial, &value}] = outcome;
}

Router::Outcome Router::computeAnew(size_t trial, const Value& value, int depth) {
  const Facts& facts = shapes.facts(value);
  if (&value == topK_.output(1)) return {Tensor::of<int64_t>(*facts.staticShape(), choices_[trial])};
  if (value.producer() && value.producer() != &topK_ && (isRouted(value) || isBaked(value)))
    return run(trial, value, depth);
  const std::optional<Ints> shape = facts.staticShape();
  return shape ? Outcome{arbitraryNumbers(facts.elementType, *shape), true} : Outcome();
}

Router::Outcome Router::run(size_t trial, const Value& value, int depth) {
  const Node& node = *value.producer();
  if (node.is(Op::Shape)) {
    // Its operand may be an expert's result, whose numbers are of no interest.
    if (!sizes(trial, *node.input(0))) compute(trial, *node.input(0), depth + 1);
    const std::optional<Ints> all = sizes(trial, *node.input(0));
    if (!all) return {};
    return {fold::slice(Tensor::list(*all), 0, node.intAttribute("start").value_or(0),
                        node.intAttribute("end").value_or(std::ssize(*all)))};
  }
  std::vector<Tensor> inputs;
  bool isArbitrary = false;
  for (const Value* input : node.inputs()) {
    const Outcome outcome = input ? compute(trial, *input, depth + 1) : Outcome();
    if (input && !outcome.tensor) return {};
    inputs.push_back(outcome.tensor);
    isArbitrary |= outcome.isArbitrary;
  }
  const std::optional<fold::Tensors> results = fold::foldNode(node, inputs, {}, maxTrialBytes);
  return results ? Outcome{(*results)[value.outputIndex()], isArbitrary} : Outcome();
}

bool isBaked(const Value& value, int depth) {
  const Node* node = value.producer();
  if (value.constant() || !node) return value.constant() != nullptr;
  return depth < maxBakedDepth && node->schema() && !node->hasSubgraphs() &&
         !hasTrait(node->op(), Trait::Random) &&
         llvm::all_of(
             node->inputs(), [&](const Value* input) { return !input || isBaked(*input, depth + 1); });
}

bool holdsOnlyZeros(const Value& value, int depth) {
  const auto isZero = [](const Tensor& tensor) {
    const std::optional<std::vector<double>> numbers = tensor.toDoubles();
    return numbers && llvm::all_of(*numbers, [](double number) { return number == 0; });
  };
  if (value.constant()) return isZero(*value.constant());
  const Node* node = value.producer();
  if (!node || depth >= maxBakedDepth) return false;
  if (node->is(Op::ConstantOfShape)) {
    const Attribute* fill = node->attribute("value");
    return !fill || (fill->get<Tensor>() && isZero(*fill->get<Tensor>()));
  }
  return (hasTrait(node->op(), Trait::Reshaping) || node->is(Op::Expand) || node->is(Op::Cast)) &&
         holdsOnlyZeros(*node->input(0), depth + 1);
}

} // namespace graft::llm::experts
