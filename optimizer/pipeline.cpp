// The default pipeline. docs/pipeline.md describes it for users.

#include "optimizer/pipeline.h"

#include "graft/pipeline.h"
#include "optimizer/overridable_weights.h"
#include "optimizer/targets.h"
#include "runtime/rewrite/worklist.h"
#include "runtime/shape/tracker.h"

#include <llvm/ADT/ScopeExit.h>

namespace graft::standard {
namespace {

/// Real models settle in three or four; the limit only bounds the time of one that does not.
constexpr RepeatOptions untilSettled{.maxSteps = 64};

using Passes = std::vector<PassPtr>;

Passes operator+(Passes first, const Passes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Repeats an in-place pass, with shapes as if inferred anew, until that finds nothing more. Under rewrites a
/// size keeps its first symbol or expression, even once the graph has become simple enough to give a better
/// one. The rule sets within keep their worklists meanwhile.
class WithFreshShapes final : public Pass {
public:
  explicit WithFreshShapes(PassPtr pass) : Pass({.name = "with-fresh-shapes"}), pass_(std::move(pass)) {}

  bool isComposite() const override { return true; }

  Result<PassResult> run(Model& model, PassContext& context) const override {
    Extension& worklists = model.attach(std::make_unique<rewrite::KeptWorklists>());
    const llvm::scope_exit detach([&] { model.detach(worklists); });
    PassResult total;
    for (size_t step = 0; step < untilSettled.maxSteps; ++step) {
      GRAFT_ASSIGN(const PassResult result, runPass(*pass_, model, context));
      total.changes += result.changes;
      if (result.changes == 0 || !Shapes::of(model).tracker().dropInheritedFacts()) break;
    }
    return total;
  }

private:
  PassPtr pass_;
};

class PipelineBuilder {
public:
  PipelineBuilder(const PassRegistry& builtIn, const PassRegistry& addedPasses,
                  std::span<const RuleSetPtr> standardSets, std::span<const RuleSetPtr> addedSets)
      : builtIn_(builtIn), addedPasses_(addedPasses), standardSets_(standardSets), addedSets_(addedSets) {}

  Result<PassPtr> build() {
    Passes stages{stage(Stage::BeforeShapes, beforeShapes()), stage(Stage::AfterShapes, afterShapes()),
                  stage(Stage::AfterFusion, afterFusion()), stage(Stage::Final, final())};
    GRAFT_TRY(status_);
    return sequence(std::move(stages), {.name = "default"});
  }

private:
  Passes beforeShapes() {
    // Added passes of this stage see the nodes that the exporter wrote.
    const Passes extra = added(Stage::BeforeShapes);
    return Passes{pass("inline", "best-effort")} + (extra.empty() ? Passes{pass("cse", "quick")} : Passes()) +
           passes(
               {"lift-constants", "remove-dropout", "remove-identity", "dead-code", "dedup-initializers"}) +
           standardRules(Stage::BeforeShapes, "early-rules") + extra + passes({"check-types"});
  }

  /// Added passes go first, so that they see the exporter's patterns before the standard rules change them.
  /// Added sets also have the last word, so that what they decompose is not left fused.
  Passes afterShapes() {
    const Passes first = added(Stage::AfterShapes);
    const Passes rules = standardRules(Stage::AfterShapes, "rules");
    const PassPtr local = settle(canonicalization() + rules, "simplify");
    const Passes simplify{settle({local, pass("move-transposes")}, "simplify-layout")};
    // `queries` removes whole what `regrouping` would first rewrite, so it gets a start.
    const Passes late = standardRules(Stage::AfterFusion, "late-rules", "queries") +
                        standardRules(Stage::AfterFusion, "late-rules");
    const PassPtr all = settle(simplify + late + passes({"tie-weights"}), "simplify-again");
    Passes standard{std::make_shared<WithFreshShapes>(all),
                    noteOverridableWeights(passes({"fold-constants", "simplify-shapes"}) + rules + late)};
    simplifyAgain_ = {standard.front()};
    if (first.empty()) return standard;
    Passes last;
    for (const RuleSetPtr& set : addedSets_)
      if (set->stage() == Stage::AfterShapes && !set->once()) last.push_back(set);
    const Passes canonicalize{settle(canonicalization(), "canonicalize")};
    simplifyAgain_ = simplifyAgain_ + last + canonicalize;
    return canonicalize + first + standard + last + canonicalize;
  }

  Passes afterFusion() {
    const Passes extra = added(Stage::AfterFusion);
    const Passes fused = extra.empty() ? extra : extra + Passes{settle(canonicalization(), "canonicalize")};
    return fused + Passes{legalize(sequence(simplifyAgain_))};
  }

  Passes final() {
    const Passes extra = standardRules(Stage::Final, "final-rules") + added(Stage::Final);
    // The stages before leave nothing dead.
    return extra + passes({"dedup-initializers"}) + (extra.empty() ? Passes() : passes({"dead-code"})) +
           passes({"unused-functions", "unused-opsets", "repair-value-info", "declare-outputs",
                   "hide-disputed-shapes"});
  }

  /// Shapes come first: they remove whole chains that folding would compute node by node.
  Passes canonicalization() {
    return passes({"simplify-shapes", "fold-constants", "remove-identity", "cse", "dead-code"});
  }

  static PassPtr stage(Stage which, Passes contents) {
    return sequence(std::move(contents), {.name = std::string(nameOf(which))});
  }

  static PassPtr settle(Passes contents, std::string name) {
    return repeat(std::move(contents), untilSettled, {.name = std::move(name), .idempotent = true});
  }

  /// The standard sets of a stage share one worklist.
  Passes standardRules(Stage which, std::string name, std::string_view only = {}) const {
    std::vector<RuleSetPtr> sets;
    for (const RuleSetPtr& set : standardSets_)
      if (set->stage() == which && (only.empty() || set->info().name == only)) sets.push_back(set);
    return sets.empty() ? Passes() : Passes{RuleSet::merge(std::move(name), sets)};
  }

  Passes added(Stage which) {
    Passes result;
    for (const RuleSetPtr& set : addedSets_)
      if (set->stage() == which) result.push_back(set);
    return result + take(addedPasses_.createStage(which));
  }

  PassPtr pass(std::string_view name, std::string_view options = {}) {
    return take(builtIn_.create(name, options));
  }

  Passes passes(std::initializer_list<std::string_view> names) {
    Passes result;
    for (const std::string_view name : names)
      result.push_back(pass(name));
    return result;
  }

  /// Keeps the first failure for build().
  template <class T>
  T take(Result<T> result) {
    if (result) return *std::move(result);
    if (status_) status_ = result.status();
    return {};
  }

  const PassRegistry &builtIn_, &addedPasses_;
  std::span<const RuleSetPtr> standardSets_, addedSets_;
  /// What follows lowering.
  Passes simplifyAgain_;
  Status status_;
};

} // namespace

Result<PassPtr> defaultPipeline(const PassRegistry& builtIn, const PassRegistry& addedPasses,
                                std::span<const RuleSetPtr> standardSets,
                                std::span<const RuleSetPtr> addedSets) {
  return PipelineBuilder(builtIn, addedPasses, standardSets, addedSets).build();
}

} // namespace graft::standard
