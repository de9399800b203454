#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/ir/side_table.h"
#include "runtime/ort/session.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"
#include "runtime/verify/difference.h"
#include "runtime/verify/inputs.h"
#include "runtime/verify/reference.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

namespace graft {
namespace verification {
namespace {

using Verdict = Comparison::Verdict;

constexpr size_t generatedRuns = 4;

/// Unlike isDeterministic(), this trusts operators of other domains.
bool drawsRandomNumbers(const Node& root) {
  llvm::SmallVector<const Node*> pending{&root};
  llvm::SmallPtrSet<const Function*, 4> called;
  while (!pending.empty()) {
    const Node& node = *pending.pop_back_val();
    if (node.op() != Op::Unknown && !node.hasSubgraphs() && !isDeterministic(node)) return true;
    std::vector<Graph*> bodies = node.subgraphs();
    if (const Function* callee = node.callee(); callee && called.insert(callee).second)
      bodies.push_back(&callee->body());
    for (const Graph* body : bodies)
      for (const Node& inner : body->nodes())
        pending.push_back(&inner);
  }
  return false;
}

std::vector<OutputComparison> blankOutputs(const Graph& graph) {
  ValueTable<uint8_t> isRandom;
  for (const Node& node : graph.nodes()) {
    if (hasTrait(node.op(), Trait::ShapeReader)) continue;
    bool random = drawsRandomNumbers(node);
    forEachOperand(node, [&](Value& operand) { random = random || isRandom.lookup(operand); });
    for (const Value* output : node.outputs())
      if (output) isRandom[*output] = random;
  }
  std::vector<OutputComparison> outputs;
  for (const Value* output : graph.outputs())
    outputs.push_back({.name = std::string(output->name()), .random = isRandom.lookup(*output) != 0});
  return outputs;
}

Difference differenceOfRandom(const Datum& expected, const Datum& actual) {
  const bool alike =
      expected.kind == actual.kind && (expected.kind != Datum::Kind::Tensor ||
                                       (expected.tensor().elementType() == actual.tensor().elementType() &&
                                        expected.tensor().rank() == actual.tensor().rank()));
  return alike ? Difference{} : differenceOf(expected, actual);
}

std::string namesOf(std::span<Value* const> values) {
  return join(values, ", ", [](const Value* value) { return quote(value->name()); });
}

/// Inputs with a default may come and go.
std::string interfaceChange(const Graph& first, const Graph& second) {
  const auto sameName = [](const Value* a, const Value* b) { return a->name() == b->name(); };
  if (!llvm::equal(first.outputs(), second.outputs(), sameName))
    return concat("the outputs ", namesOf(first.outputs()), " became ", namesOf(second.outputs()));
  for (const auto& [own, other, which] :
       {std::tuple(&first, &second, "first"), std::tuple(&second, &first, "second")})
    for (const Value* input : own->inputs())
      if (!input->isInitializer() &&
          llvm::none_of(other->inputs(), [&](const Value* v) { return sameName(v, input); }))
        return concat("only the ", which, " model has the input ", quote(input->name()));
  return "";
}

Comparison withTrouble(Comparison comparison, const ort::Run& run) {
  const bool failed = run.outcome == ort::Run::Outcome::Failed;
  comparison.verdict = failed ? Verdict::Different : Verdict::NotRun;
  comparison.reason = concat(failed ? "the second model fails where the first runs: "
                                    : "ONNX Runtime cannot run the second model: ",
                             run.message);
  return comparison;
}

} // namespace

Reference::Reference(const Model& model, const Model& partner, const CompareOptions& options)
    : model_(model), tolerance_(options.tolerance) {
  recording_ = record(partner, options);
}

Status Reference::record(const Model& partner, const CompareOptions& options) {
  GRAFT_TRY(ort::availability());
  const ort::Session session(model_);
  if (!session.loading())
    return failure("", concat("ONNX Runtime cannot run the first model: ", session.loading().message));
  for (const Feed& feed : options.feeds) {
    ort::Run run = session.run(feed);
    if (!run) return failure("", concat("the first model fails on the given inputs: ", run.message));
    samples_.push_back({feed, std::move(run.outputs)});
  }
  if (!samples_.empty()) return {};

  std::string firstTrouble;
  for (InputPlan& plan : inputPlans(model_, options.seed)) {
    plan.partner = &partner;
    Result<Feed> feed = generateFeed(model_, plan);
    ort::Run run = feed ? session.run(*feed) : ort::Run{};
    if (feed && run)
      samples_.push_back({*std::move(feed), std::move(run.outputs)});
    else if (firstTrouble.empty())
      firstTrouble = feed ? run.message : concat(feed.error().place, ": ", feed.error().message);
    if (samples_.size() == generatedRuns) break;
  }
  if (!samples_.empty()) return {};
  return failure("", concat("the first model runs on none of the generated inputs: ", firstTrouble));
}

void Reference::compareOutputs(const Sample& sample, std::span<const Datum> outputs,
                               Comparison& comparison) const {
  for (auto [output, expected, actual] : llvm::zip_equal(comparison.outputs, sample.outputs, outputs)) {
    const Difference difference =
        output.random ? differenceOfRandom(expected, actual) : differenceOf(expected, actual, tolerance_);
    output.largestError = std::max(output.largestError, difference.largestError);
    if (output.mismatch.empty()) output.mismatch = difference.mismatch;
  }
  ++comparison.runs;
}

Comparison Reference::compare(const Model& other) const {
  if (std::string change = interfaceChange(model_.graph(), other.graph()); !change.empty())
    return {.verdict = Verdict::Different, .reason = std::move(change)};
  if (!recording_) return {.verdict = Verdict::NotRun, .reason = recording_.error().message};

  Comparison comparison{.verdict = Verdict::Same, .outputs = blankOutputs(model_.graph())};
  const ort::Session session(other);
  for (const Sample& sample : samples_) {
    const ort::Run run = session.run(sample.feed);
    if (!run) return withTrouble(std::move(comparison), run);
    compareOutputs(sample, run.outputs, comparison);
  }
  for (const OutputComparison& output : comparison.outputs) {
    if (output.mismatch.empty()) continue;
    comparison.verdict = Verdict::Different;
    comparison.reason = concat("in output ", quote(output.name), ", ", output.mismatch);
    break;
  }
  return comparison;
}

} // namespace verification

Datum Datum::sequence(std::vector<Tensor> elements) {
  Datum datum;
  datum.kind = Kind::Sequence;
  datum.tensors = std::move(elements);
  return datum;
}

Comparison compareModels(const Model& first, const Model& second, const CompareOptions& options) {
  return verification::Reference(first, second, options).compare(second);
}

} // namespace graft
