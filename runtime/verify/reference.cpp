#include "runtime/verify/reference.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/ir/side_table.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"
#include "runtime/verify/difference.h"
#include "runtime/verify/search.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::verification {
namespace {

using Verdict = Comparison::Verdict;

constexpr unsigned maxNoisyRuns = 12;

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

/// A tolerance that the user gave is all that is allowed.
bool isToleranceGiven(const Tolerance& tolerance) { return tolerance.relative || tolerance.absolute; }

ort::Run crashed(const Status& attempt) {
  return {.outcome = ort::Run::Outcome::Unsupported, .message = attempt.error().message};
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

Reference::Reference(const Model& model, const Model& partner, const CompareOptions& options,
                     ort::Sandbox& sandbox)
    : model_(model),
      sandbox_(sandbox),
      tolerance_(options.tolerance),
      narrowest_(narrowestTolerances(model)) {
  recording_ = record(partner, options);
}

ort::Run Reference::load(std::optional<ort::Session>& session, const Model& model) {
  const Status attempt = sandbox_.attempt([&] { session.emplace(model); });
  return attempt ? session->loading() : crashed(attempt);
}

ort::Run Reference::run(const ort::Session& session, const Feed& feed) {
  ort::Run result;
  const Status attempt = sandbox_.attempt([&] { result = ort::Sandbox::run(session, feed); });
  return attempt ? result : crashed(attempt);
}

Status Reference::record(const Model& partner, const CompareOptions& options) {
  GRAFT_TRY(ort::availability());
  std::optional<ort::Session> session;
  if (const ort::Run loading = load(session, model_); !loading)
    return failure("", concat("ONNX Runtime cannot run the first model: ", loading.message));
  const auto tryFeed = [&](Feed feed) -> Status {
    ort::Run result = run(*session, feed);
    if (!result) return failure("", result.message);
    samples_.push_back({.feed = std::move(feed), .outputs = std::move(result.outputs)});
    return {};
  };
  for (const Feed& feed : options.feeds)
    if (const Status ran = tryFeed(feed); !ran)
      return failure("", concat("the first model fails on the given inputs: ", ran.error().message));
  if (!samples_.empty()) return {};

  const Status found = searchFeeds(model_, partner, options.seed, tryFeed);
  if (found) return {};
  const Diagnostic& error = found.error();
  return failure("", concat("the first model runs on none of the generated inputs: ", error.place,
                            error.place.empty() ? "" : ": ", error.message));
}

ort::Run Reference::runNoisy(const Inquiry& inquiry) {
  if (!noisy_)
    if (const Status attempt = sandbox_.attempt([&] { noisy_.emplace(model_); }); !attempt)
      return crashed(attempt);
  return run(noisy_->session(inquiry.noisyRuns, inquiry.snaps ? &quantizerInputs_ : nullptr), inquiry.feed);
}

ort::Run Reference::runSnapped(const Model& other, const Feed& feed) {
  if (!snapping_)
    if (const Status attempt =
            sandbox_.attempt([&] { snapping_.emplace(snappingSession(other, quantizerInputs_)); });
        !attempt)
      return crashed(attempt);
  return run(*snapping_, feed);
}

/// False once the sample has had all its noisy runs.
bool Reference::widenSpreads(Inquiry& inquiry) {
  if (inquiry.noisyRuns == maxNoisyRuns) return false;
  ++inquiry.noisyRuns;
  const ort::Run noisy = runNoisy(inquiry);
  const std::vector<Datum>& plain = inquiry.zeroed.empty() ? inquiry.expected : inquiry.zeroed;
  for (auto [spread, before, after] : llvm::zip(inquiry.spreads, plain, noisy.outputs))
    spread.widen(before, after);
  return true;
}

Tolerance Reference::toleranceFor(size_t position, const Datum& expected) const {
  if (tolerance_.relative || expected.tensors.empty()) return tolerance_;
  return {std::max(narrowest_[position], defaultRelativeTolerance(expected.tensor().elementType())),
          tolerance_.absolute};
}

/// Clears the output's mismatch if masked queries or rounding explain it.
void Reference::excuse(Inquiry& inquiry, size_t position, const Datum& actual, OutputComparison& output) {
  const Datum& plain = inquiry.expected[position];
  const Datum expected = inquiry.zeroed.empty() ? plain : nearestTo(actual, plain, inquiry.zeroed[position]);
  const Tolerance tolerance = toleranceFor(position, expected);
  Difference difference = differenceOf(expected, actual, tolerance);
  output.mismatch = std::move(difference.mismatch);
  if (!inquiry.zeroed.empty()) output.largestError = difference.largestError;
  if (output.mismatch.empty() || isToleranceGiven(tolerance_)) return;

  const Spread& spread = inquiry.spreads[position];
  bool isExplained = spread.explains(expected, actual, tolerance);
  while (!isExplained && widenSpreads(inquiry))
    isExplained = spread.explains(expected, actual, tolerance);
  output.sensitivity = spread.largest();
  if (isExplained) output.mismatch.clear();
}

void Reference::compareOutputs(const Sample& sample, const Model& other, std::vector<Datum> actual,
                               std::span<OutputComparison> outputs) {
  bool agree = true;
  for (auto [position, output, from, to] : llvm::enumerate(outputs, sample.outputs, actual)) {
    Difference difference =
        output.random ? differenceOfRandom(from, to) : differenceOf(from, to, toleranceFor(position, from));
    output.largestError = difference.largestError;
    output.mismatch = std::move(difference.mismatch);
    agree = agree && output.mismatch.empty();
  }
  if (agree) return;

  quantizerInputs_ = {};
  Inquiry inquiry{.feed = sample.feed,
                  .expected = sample.outputs,
                  .snaps = !isToleranceGiven(tolerance_) && sharesQuantizers(model_, other),
                  .spreads = std::vector<Spread>(outputs.size())};
  const ort::Run quiet = runNoisy(inquiry);
  if (quiet && noisy_->metMaskedQuery()) inquiry.zeroed = quiet.outputs;
  if (inquiry.snaps) {
    ort::Run snapped = runSnapped(other, sample.feed);
    inquiry.snaps = quiet && snapped;
    if (inquiry.snaps) actual = std::move(snapped.outputs);
    if (inquiry.snaps && inquiry.zeroed.empty()) inquiry.expected = quiet.outputs;
  }
  for (auto [position, output, result] : llvm::enumerate(outputs, actual))
    if (!output.mismatch.empty() && !output.random) excuse(inquiry, position, result, output);
}

Comparison Reference::compare(const Model& other) {
  if (std::string change = interfaceChange(model_.graph(), other.graph()); !change.empty())
    return {.verdict = Verdict::Different, .reason = std::move(change)};
  if (!recording_) return {.verdict = Verdict::NotRun, .reason = recording_.error().message};

  Comparison comparison{.verdict = Verdict::Same, .outputs = blankOutputs(model_.graph())};
  std::optional<ort::Session> session;
  if (const ort::Run loading = load(session, other); !loading)
    return withTrouble(std::move(comparison), loading);
  snapping_.reset();
  for (const Sample& sample : samples_) {
    ort::Run result = run(*session, sample.feed);
    if (!result) return withTrouble(std::move(comparison), result);
    ++comparison.runs;
    std::vector<OutputComparison> latest = comparison.outputs;
    compareOutputs(sample, other, std::move(result.outputs), latest);
    for (auto [output, now] : llvm::zip_equal(comparison.outputs, latest)) {
      output.largestError = std::max(output.largestError, now.largestError);
      output.sensitivity = std::max(output.sensitivity, now.sensitivity);
      output.mismatch = std::move(now.mismatch);
      if (output.mismatch.empty() || comparison.verdict != Verdict::Same) continue;
      comparison.verdict = Verdict::Different;
      comparison.reason = concat("in output ", quote(output.name), ", ", output.mismatch);
    }
    if (comparison.verdict != Verdict::Same) break;
  }
  return comparison;
}

} // namespace graft::verification
