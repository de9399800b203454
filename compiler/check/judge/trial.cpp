#include "compiler/check/judge/trial.h"

#include "compiler/check/generate/feeds.h"
#include "compiler/check/judge/agreement.h"
#include "compiler/check/judge/assumptions.h"
#include "compiler/check/judge/numerics.h"
#include "compiler/check/judge/probe.h"
#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/ort/sandbox.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <set>

namespace graft::check {
namespace {

using Outcome = Trial::Outcome;
using sema::Precision;

/// The error that `~` admits, that of an attribute's float in a computation on doubles, and that of `fast`.
constexpr double approximateError = 2e-4, attributeError = 1e-6, fastError = 0.1;
/// Noise shows the size of rounding errors, not their bound.
constexpr double spreadFactor = 4;

/// What a model is made of, as far as that bears on the comparison.
struct Makeup {
  explicit Makeup(const Model& model);

  Arithmetic arithmetic = Arithmetic::None;
  std::set<Op> approximated;
  bool selects = false, isRandom = false, hasFloatAttribute = false, hasNonFiniteConstant = false;
  bool isElementwise = true, mayDie = false;
  /// Of the least precise float among its constants, which a rule may fold in their own type.
  double rounding = 0;
};

Makeup::Makeup(const Model& model) {
  walk(model, [&](Node& node) {
    const Arithmetic own = arithmeticOf(node.op());
    arithmetic = std::max(arithmetic, own);
    if (own == Arithmetic::Approximated) approximated.insert(node.op());
    mayDie = mayDie || diesOnEmptyTensors(node.op());
    selects = selects || own == Arithmetic::Selecting;
    isRandom = isRandom || (node.op() != Op::Unknown && !isDeterministic(node));
    isElementwise = isElementwise && (own <= Arithmetic::Rounded || hasTrait(node.op(), Trait::Unary) ||
                                      hasTrait(node.op(), Trait::Broadcasting));
    const auto isFloatAttribute = [](const AttributeSchema& attribute) {
      return attribute.kind == AttributeKind::Float;
    };
    hasFloatAttribute =
        hasFloatAttribute || !node.schema() || llvm::any_of(node.schema()->attributes, isFloatAttribute);
  });
  for (const Value* constant : model.graph().initializers()) {
    hasNonFiniteConstant = hasNonFiniteConstant || hasNonFinite(*constant->initializer());
    rounding = std::max(rounding, roundingOf(constant->initializer()->elementType()));
  }
}

/// The operator that ONNX Runtime blames for a failed run.
Op failingOperator(llvm::StringRef message) {
  return opNamed(message.split("while running ").second.split(' ').first);
}

bool hasEmptyTensor(const Model& model, const Feed& feed) {
  return llvm::any_of(feed,
                      [](const NamedDatum& input) { return input.datum.tensor().elementCount() == 0; }) ||
         llvm::any_of(model.graph().initializers(),
                      [](const Value* constant) { return constant->initializer()->elementCount() == 0; });
}

class Comparer {
public:
  Comparer(const Subject& subject, const Case& tried)
      : subject_(subject),
        case_(tried),
        before_(*tried.instance.model),
        after_(tried.rewritten ? *tried.rewritten : *tried.instance.model) {}

  Trial run() {
    // Sums over infinite weights are not worth keeping to the letter.
    if (before_.hasNonFiniteConstant && !before_.isElementwise && case_.rewritten)
      return {.reason = "a weight is infinite"};
    const ort::Session original(*case_.instance.model);
    if (!original.loading()) return {.reason = original.loading().message};
    std::optional<ort::Session> rewritten;
    if (case_.rewritten) rewritten.emplace(*case_.rewritten);

    const std::vector<Feed> feeds =
        withinAssumptions(subject_, case_.instance, feedsFor(case_.instance, feedOptions()));
    if (feeds.empty()) return {.reason = "no input met the rule's assumptions"};
    Trial trial;
    for (const Feed& feed : feeds) {
      Trial one = compare(original, rewritten, feed);
      if (one.outcome == Outcome::Differed) return one;
      if (one.outcome == Outcome::Agreed || (trial.outcome == Outcome::NotRun && trial.reason.empty()))
        trial = std::move(one);
    }
    return trial;
  }

private:
  Precision precision() const { return subject_.rule.precision; }
  bool isExact() const { return precision() == Precision::Exact || precision() == Precision::Equal; }
  Arithmetic arithmetic() const { return std::max(before_.arithmetic, after_.arithmetic); }

  FeedOptions feedOptions() const {
    const bool empty = !before_.mayDie && !after_.mayDie;
    if (precision() == Precision::Fast) return {.nonFinite = false, .tame = true, .empty = empty};
    const Arithmetic withinLimits = isExact() ? Arithmetic::Rounded : Arithmetic::Selecting;
    return {.extremeFloats = arithmetic() <= withinLimits,
            .extremeIntegers = true,
            .largeFloats = after_.approximated.contains(Op::Exp) || before_.approximated.contains(Op::Exp),
            .empty = empty};
  }

  Leeway leewayFor(const Feed& feed) const {
    const bool hasNonFiniteInput =
        llvm::any_of(feed, [](const NamedDatum& input) { return hasNonFinite(input.datum.tensor()); });
    Leeway leeway{.isExact = isExact(),
                  .ignoresSignOfZero = precision() == Precision::Equal || before_.selects || after_.selects ||
                                       arithmetic() == Arithmetic::Approximated,
                  .ignoresNonFinite = precision() == Precision::Fast,
                  .ignoresElements = before_.isRandom && after_.isRandom};
    leeway.absolute = subject_.rule.tolerance;
    leeway.mergesNonFinite = !leeway.isExact && arithmetic() >= Arithmetic::Rounded &&
                             (!hasNonFiniteInput || before_.hasNonFiniteConstant);
    if (before_.hasFloatAttribute || after_.hasFloatAttribute) leeway.relative = attributeError;
    if (subject_.hasApproximateLiteral) leeway.relative = approximateError;
    leeway.relative =
        std::max(leeway.relative, precision() == Precision::Fast ? fastError : before_.rounding);
    return leeway;
  }

  Trial compare(const ort::Session& original, const std::optional<ort::Session>& rewritten,
                const Feed& feed) {
    ort::Run before = ort::Sandbox::run(original, feed);
    if (!before) return {.reason = std::move(before.message)};
    ort::Run after =
        rewritten ? ort::Sandbox::run(*rewritten, feed) : ort::Run{.outcome = ort::Run::Outcome::Failed};
    const bool isBeyondRuntime = after.outcome == ort::Run::Outcome::Unsupported;
    const Leeway leeway = leewayFor(feed);
    std::string change = after ? disagreement(before.outputs, after.outputs, leeway) : after.message;
    if (after && change.empty()) return {.outcome = Outcome::Agreed};

    Trial unspecified{.reason = "the result is not specified"};
    Probe& first = probeOf(*case_.instance.model, firstProbe_);
    if (!first.observe(feed) || first.isUnreliable()) return unspecified;
    if (after) {
      Probe& second = probeOf(*case_.rewritten, secondProbe_);
      if (!second.observe(feed) || second.isUnreliable()) return unspecified;
      // Exp leaves the range of its type on numbers that models do meet, so a replacement must not add that.
      if (!leeway.isExact && (first.hasOverflow() || first.hasUnderflow() || second.hasOverflow(Op::Exp)))
        return unspecified;
      if (mayRoundDifferently(feed))
        change = disagreement(before.outputs, after.outputs, withSlack(leeway, first, second));
      if (change.empty()) return {.outcome = Outcome::Agreed};
    } else if (rewritten) {
      if (hasEmptyTensor(*case_.instance.model, feed) && rewritten->loading() &&
          !handlesEmptyTensors(failingOperator(change)))
        return unspecified;
      change = concat("the rewritten model fails: ", change);
    } else {
      change = case_.fault;
    }
    const bool needsInfinity = after && before_.hasNonFiniteConstant && arithmetic() >= Arithmetic::Rounded;
    return {Outcome::Differed,
            std::move(change),
            feed,
            std::move(before.outputs),
            std::move(after.outputs),
            isBeyondRuntime ? "in ONNX Runtime"
            : needsInfinity ? "with an infinite constant"
                            : ""};
  }

  /// Even under `exact`: an approximation may depend on where in the tensor an element lies, and ONNX Runtime
  /// keeps float16 results wider between some nodes.
  bool mayRoundDifferently(const Feed& feed) const {
    if (!isExact()) return true;
    const auto isHalf = [](const NamedDatum& input) {
      return input.datum.tensor().elementType() == ElementType::Float16;
    };
    return (!before_.approximated.empty() && llvm::includes(before_.approximated, after_.approximated)) ||
           llvm::any_of(feed, isHalf);
  }

  static Leeway withSlack(Leeway leeway, const Probe& first, const Probe& second) {
    leeway.slack = first.spread();
    const std::vector<std::vector<double>> others = second.spread();
    for (auto [own, other] : llvm::zip(leeway.slack, others))
      for (auto [a, b] : llvm::zip(own, other))
        a = spreadFactor * (a + b);
    return leeway;
  }

  static Probe& probeOf(const Model& model, std::optional<Probe>& probe) {
    return probe ? *probe : probe.emplace(model);
  }

  const Subject& subject_;
  const Case& case_;
  const Makeup before_, after_;
  std::optional<Probe> firstProbe_, secondProbe_;
};

} // namespace

Trial runTrial(const Subject& subject, Case& tried) {
  // The set is borrowed, not owned.
  const RuleSetPtr set(RuleSetPtr(), &subject.alone);
  for (Model* model : {tried.instance.model.get(), tried.rewritten.get()})
    if (const Result<size_t> added = model ? addDeclaredFunctions(*model, {&set, 1}) : 0; !added)
      return {.reason = added.error().message};
  return Comparer(subject, tried).run();
}

} // namespace graft::check
