#include "runtime/verify/search.h"

#include "runtime/pass/dim_names.h"
#include "runtime/verify/input_uses.h"
#include "runtime/verify/inputs.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace graft::verification {
namespace {

using Integers = InputPlan::Integers;

constexpr size_t minRuns = 4;
/// How many dims are tried at another size on their own.
constexpr size_t maxSingleChanges = 8;
/// For models that run on no small sizes: images first, and then sound.
constexpr int64_t scales[] = {32, 64, 224, 256, 512, 1024, 4096, 16000, 64000};
/// What is tried first for timing. At 0, every open dim is 1.
constexpr int64_t typicalScales[] = {128, 32, 0};
/// Attention over more tokens than this would take too much memory.
constexpr int64_t maxTokenScale = 1024;

/// What one run is meant to show.
struct Scenario {
  Extents extents;
  /// Sizes of their own are tried first, and with `obeysNames` they follow the formulas in their names.
  bool isDistinct = false, obeysNames = false;
  bool overridesDefaults = false;
  InputPlan plan;
};

class Search {
public:
  Search(const Model& model, const Model& partner, uint64_t seed, FunctionRef<Status(Feed)> tryFeed)
      : signatures_{{model, partner, false}, {model, partner, true}},
        trustsNames_(trustsDimNames(partner)),
        seed_(seed * 64),
        tryFeed_(tryFeed) {
    for (Signature& signature : signatures_)
      signature.adoptDemandedSizes();
  }

  Status findTypical() {
    for (const int64_t scale : llvm::concat<const int64_t>(typicalScales, scales)) {
      if (scale > maxTokenScale && takes(isToken)) break;
      if (tryScenario({.extents = {.scale = scale}})) return {};
    }
    tryScenarios(0);
    return ran_.empty() ? firstFailure_ : Status();
  }

  Status run() {
    tryScenarios(0);
    for (const int64_t scale : scales) {
      if (ran_.size() > 1 || (scale > maxTokenScale && takes(isToken))) break;
      if (tryScenario({.extents = {.scale = scale}})) tryScenarios(scale);
    }
    if (ran_.empty()) return firstFailure_;
    changeSingleDims();
    for (size_t tries = 0; tries < 2 * minRuns && ran_.size() < minRuns; ++tries) {
      Scenario again = ran_[tries % ran_.size()];
      again.plan.seed = seed_++;
      attempt(again);
    }
    return {};
  }

private:
  static ElementType typeOf(const Value& input) {
    return input.type() ? input.type()->elementType : ElementType::Undefined;
  }
  static bool isWideInteger(const Value& input) {
    return isInteger(typeOf(input)) && bitWidth(typeOf(input)) > 8 && !isMask(input);
  }
  static bool isToken(const Value& input) {
    return isWideInteger(input) && rangeFromUses(input, Shapes::of(input.graph().model()));
  }
  static bool isWideData(const Value& input) { return isWideInteger(input) && isOnlyData(input); }

  bool takes(bool (*kind)(const Value&)) const {
    return llvm::any_of(signatures_[0].inputs(), [&](const auto& input) { return kind(*input.value); });
  }

  void tryScenarios(int64_t scale) {
    tryScenario({.extents = {2, 3, 4, scale}, .isDistinct = true, .obeysNames = true});
    tryScenario({.extents = {3, 5, 2, scale}, .isDistinct = true, .overridesDefaults = true});
    if (scale == 0) tryScenario({.extents = {1, 1, 1}});
    tryScenario({.extents = {1, 18, 35, scale}, .plan = {.isPositive = true}});
    if (takes(isMask)) tryScenario({.extents = {3, 4, 3, scale}, .plan = {.padsLeft = true}});
    if (signatures_[0].hasCache()) tryScenario({.extents = {2, 5, 0, scale}, .plan = {.padsLeft = true}});
    if (takes(isWideData))
      tryScenario({.extents = {3, 8, 8, scale}, .plan = {.integers = Integers::Extreme}});
  }

  /// Stops at the first sizes that run.
  bool tryScenario(Scenario scenario) {
    const Signature& signature = signatures_[scenario.overridesDefaults];
    std::vector<Sizes> candidates = signature.related(scenario.extents);
    if (scenario.isDistinct)
      candidates.insert(candidates.begin(), signature.distinct(scenario.extents, scenario.obeysNames));
    scenario.plan.seed = seed_++;
    for (const Integers integers : {scenario.plan.integers, Integers::Cautious}) {
      std::set<Sizes> tried;
      scenario.plan.integers = integers;
      for (const Sizes& sizes : candidates) {
        scenario.plan.sizes = sizes;
        if (tried.insert(sizes).second && attempt(scenario)) return true;
      }
    }
    return false;
  }

  bool attempt(Scenario scenario) {
    if (trustsNames_)
      for (auto& [name, size] : scenario.plan.sizes)
        size = Signature::sizeByName(name, scenario.plan.sizes, scenario.extents.tokens).value_or(size);
    Result<Feed> feed = generateFeed(signatures_[scenario.overridesDefaults], scenario.plan);
    const Status status = feed ? tryFeed_(*std::move(feed)) : feed.status();
    if (status) ran_.push_back(scenario);
    if (firstFailure_) firstFailure_ = status;
    return static_cast<bool>(status);
  }

  /// Whether the dim has had one size so far, or always that of another dim, or what its name says.
  bool isTied(const std::string& name, const Sizes& sizes) const {
    const auto always = [&](auto sizeIn) {
      return llvm::all_of(
          ran_, [&](const Scenario& run) { return run.plan.sizes.at(name) == sizeIn(run.plan.sizes); });
    };
    const auto isTwin = [&](const auto& other) {
      return other.first != name && always([&](const Sizes& run) {
               const auto found = run.find(other.first);
               return found == run.end() ? -1 : found->second;
             });
    };
    return always([&](const Sizes&) { return sizes.at(name); }) ||
           always([&](const Sizes& run) { return Signature::sizeByName(name, run, 0); }) ||
           llvm::any_of(sizes, isTwin);
  }

  /// One relation that the model needs makes a run fall back on all of them, and so would hide a dim that is
  /// free.
  void changeSingleDims() {
    const Scenario base = ran_.front();
    size_t changes = 0;
    for (const std::string& name : signatures_[0].freeDims()) {
      if (!isTied(name, base.plan.sizes)) continue;
      if (++changes > maxSingleChanges) break;
      Scenario changed = base;
      changed.plan.sizes[name] = Signature::larger(changed.plan.sizes[name]);
      changed.plan.seed = seed_++;
      attempt(changed);
    }
  }

  /// Without and with the inputs that have defaults.
  Signature signatures_[2];
  /// The partner was made for inputs that obey their dims' names, and is held to no others.
  bool trustsNames_;
  uint64_t seed_;
  FunctionRef<Status(Feed)> tryFeed_;
  std::vector<Scenario> ran_;
  Status firstFailure_;
};

} // namespace

Status searchFeeds(const Model& model, const Model& partner, uint64_t seed,
                   FunctionRef<Status(Feed)> tryFeed) {
  return Search(model, partner, seed, tryFeed).run();
}

Status findTypicalFeed(const Model& model, const Model& partner, uint64_t seed,
                       FunctionRef<Status(Feed)> tryFeed) {
  return Search(model, partner, seed, tryFeed).findTypical();
}

} // namespace graft::verification
