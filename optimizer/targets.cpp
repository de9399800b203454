#include "optimizer/targets.h"

#include "graft/pipeline.h"
#include "optimizer/downgrade.h"
#include "optimizer/rank.h"
#include "runtime/ir/numbers.h"
#include "runtime/match/params.h"
#include "runtime/support/text.h"
#include "runtime/target/lower.h"
#include "runtime/target/opset.h"
#include "runtime/target/refusal.h"
#include "runtime/target/values.h"
#include "standard.rules.h"
#include "targets.rules.h"

#include <algorithm>
#include <array>

namespace graft::standard {
namespace {

using target::Enforcement;

/// Simplifying makes sizes and constants known that a lowering needs. Real models take two or three rounds.
constexpr size_t maxRounds = 8;

/// A pass that only runs others.
class Composite final : public Pass {
public:
  using Body = std::function<Result<PassResult>(Model&, PassContext&)>;

  Composite(std::string name, Body body) : Pass({.name = std::move(name)}), body_(std::move(body)) {}

  bool isComposite() const override { return true; }
  Result<PassResult> run(Model& model, PassContext& context) const override { return body_(model, context); }

private:
  Body body_;
};

/// An upgrade that fails has not changed what the model computes, or its opset.
PassPtr ifPossible(PassPtr upgrade) {
  return std::make_shared<Composite>(
      "try-upgrade",
      [upgrade = std::move(upgrade)](Model& model, PassContext& context) -> Result<PassResult> {
        Result<PassResult> result = runPass(*upgrade, model, context);
        if (result) return result;
        context.warn(result.error().place, concat("the model stays at opset ", model.graph().opset(), ": ",
                                                  result.error().message));
        return PassResult{};
      });
}

Enforcement* restrictionsOn(const Model& model) {
  auto* enforcement = model.extension<Enforcement>();
  return enforcement && enforcement->isRestrictive() ? enforcement : nullptr;
}

/// The limit that the `require` lines put on the rank, if any. They are tried on drafts of one element.
std::optional<size_t> highestRank(target::Judge& judge, Graph& graph) {
  constexpr size_t beyondAnyLimit = 12;
  if (judge.target().requirements().empty()) return std::nullopt;
  const auto takes = [&](size_t rank) {
    return std::ranges::any_of(
        std::array{ElementType::Float, ElementType::Float16, ElementType::Int8}, [&](ElementType type) {
          const std::array inputs{&graph.constant(tensorOfLiterals(type, {}, std::array{0.0})),
                                  &graph.constant(Tensor::list(std::vector<int64_t>(rank, 1)))};
          return !judge.unmetRequirement(*graph.createNode(Op::Reshape, inputs).output());
        });
  };
  if (takes(beyondAnyLimit)) return std::nullopt;
  for (size_t rank = beyondAnyLimit - 1; rank > 0; --rank)
    if (takes(rank)) return rank;
  return std::nullopt;
}

std::unique_ptr<Extension> enforceDefaultTarget(Model& model, const PassContext& context) {
  static const auto goal = std::make_shared<const target::Goal>(
      target::Goal{*target::Target::resolve("default", builtin_targets::ruleSets()),
                   [] { return target::Lowerings(); }, standardSetNames()});
  return std::make_unique<Enforcement>(goal, model, context.settings);
}

} // namespace

const std::vector<RuleSetPtr>& standardSets() {
  static const std::vector<RuleSetPtr> sets = [] {
    std::vector<RuleSetPtr> all = ruleSets();
    for (const RuleSetPtr& set : all)
      set->index().defaultBackend = enforceDefaultTarget;
    return all;
  }();
  return sets;
}

const std::vector<std::string>& standardSetNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"half-attention"};
    for (const RuleSetPtr& set : standardSets())
      all.push_back(set->info().name);
    return all;
  }();
  return names;
}

void holdToDefaultTarget(const RuleSet& set) {
  if (std::ranges::count(standardSetNames(), set.info().name) != 0)
    set.index().defaultBackend = enforceDefaultTarget;
}

PassPtr within(std::shared_ptr<const target::Goal> goal, PassPtr pass) {
  return std::make_shared<Composite>(
      "within-target", [goal = std::move(goal), pass = std::move(pass)](Model& model, PassContext& context) {
        if (model.extension<Enforcement>()) return runPass(*pass, model, context);
        match::setParams(model, context.settings.params);
        Enforcement& enforcement = model.attach(std::make_unique<Enforcement>(goal, model, context.settings));
        Result<PassResult> result = runPass(*pass, model, context);
        if (Status status = enforcement.status(); !status) result = std::move(status);
        model.detach(enforcement);
        if (result && result->replacement)
          if (auto* copy = result->replacement->extension<Enforcement>()) result->replacement->detach(*copy);
        return result;
      });
}

PassPtr moveToOpset(std::shared_ptr<const target::Goal> goal, const PassRegistry& registry, Reach reach) {
  const auto move = [goal = std::move(goal), registry,
                     reach = std::move(reach)](Model& model, PassContext& context) -> Result<PassResult> {
    const int64_t nearest = goal->target.nearestOpset(model.graph().opset());
    const int64_t opset = target::chooseOpset(goal->target, model, context);
    if (opset >= model.graph().opset()) {
      GRAFT_ASSIGN(const PassPtr upgrade, registry.create("upgrade-opset", concat("to=", opset)));
      const bool isOptional = nearest == model.graph().opset() && opset > nearest;
      return runPass(*sequence({isOptional ? ifPossible(upgrade) : upgrade, reach(goal)}), model, context);
    }
    const auto older = std::make_shared<target::Goal>(*goal);
    older->target.obstacle = [opset](const Node& node) { return obstacleAtOpset(node, opset); };
    older->target.hasCaveat = [opset](const Node& node) { return needsNonzeroSizesAt(node, opset); };
    return runPass(*sequence({reach(older), downgradeOpsetPass(opset)}), model, context);
  };
  return std::make_shared<Composite>("move-to-opset", move);
}

PassPtr lowerPass() {
  return makePass({.name = "lower", .summary = "Lowers the nodes that the target does not take."},
                  [](Model& model, PassContext& context) -> Result<size_t> {
                    Enforcement* enforcement = restrictionsOn(model);
                    if (!enforcement) return 0;
                    const auto maxRank = highestRank(enforcement->judge(), model.graph());
                    const size_t rebuilt = maxRank ? lowerRank(model, *maxRank, context) : 0;
                    return rebuilt + target::lowerIllegalNodes(model, enforcement->judge(),
                                                               enforcement->search(), context);
                  });
}

PassPtr legalize(PassPtr simplify) {
  const auto run = [lower = lowerPass(), simplify = std::move(simplify)](
                       Model& model, PassContext& context) -> Result<PassResult> {
    PassResult total;
    for (size_t round = 0; round < maxRounds && restrictionsOn(model); ++round) {
      GRAFT_ASSIGN(const PassResult lowered, runPass(*lower, model, context));
      if (lowered.changes == 0) break;
      GRAFT_ASSIGN(const PassResult simplified, runPass(*simplify, model, context));
      total.changes += lowered.changes + simplified.changes;
    }
    return total;
  };
  return std::make_shared<Composite>("legalize", run);
}

PassPtr unshareConstantsPass() {
  return makePass({.name = "unshare-constants"}, [](Model& model, PassContext&) -> Result<size_t> {
    Enforcement* enforcement = restrictionsOn(model);
    return enforcement ? target::unshareConstants(model, enforcement->judge()) : 0;
  });
}

PassPtr checkTargetPass(bool isPartial) {
  return std::make_shared<Composite>(
      "check-target", [isPartial](Model& model, PassContext& context) -> Result<PassResult> {
        Enforcement* enforcement = restrictionsOn(model);
        std::optional<Diagnostic> illegal =
            enforcement ? target::describeIllegalNodes(model, *enforcement, context.settings, isPartial)
                        : std::nullopt;
        if (!illegal) return PassResult{};
        if (!isPartial) {
          illegal->notes.push_back(
              {Severity::Note, "", "--partial writes the model all the same, and lists every node"});
          return Status(*std::move(illegal));
        }
        illegal->severity = Severity::Warning;
        if (context.logs(LogLevel::Warning)) context.settings.onDiagnostic(*illegal);
        return PassResult{};
      });
}

} // namespace graft::standard
