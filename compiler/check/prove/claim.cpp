#include "compiler/check/prove/claim.h"

#include "compiler/check/prove/normalizer.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace graft::check::prove {
namespace {

using Answer = Solver::Answer;

/// What it costs to follow a path, in the solver's units.
constexpr uint64_t unitsPerPath = 50;
/// Effort is checked only between questions, so this is what bounds the memory.
constexpr uint64_t mostTermsPerPath = 1'000'000;
/// After a path without a proof, others are tried only in the hope of a counterexample.
constexpr size_t mostWitnesses = 6, mostFailures = 4, mostOpenAttempts = 3;

enum class Stage : uint8_t { Quick, AnySize, SmallDivisors, SmallSizes };

struct Unproven {
  std::string what;
};

class Goals {
public:
  Goals(Scene& scene, Solver& solver, Findings& findings, size_t& openFailures)
      : scene_(scene),
        world_(scene.world),
        solver_(solver),
        findings_(findings),
        openFailures_(openFailures) {}

  void show(const Pairs& pairs, double tolerance) {
    for (const auto& [old, made] : pairs) {
      world_.assume(made->granted);
      scene_.replaced.push_back(old);
    }
    auto [old, made] = pairs[world_.choose(pairs.size())];
    establish(made->runs, "the replacement runs");
    if (old->items || made->items) {
      establish(truth(old->items && made->items && old->items->size() == made->items->size()),
                "the sequences are equally long");
      establish(truth(old->type.isSame(world_, made->type)), "the types are the same");
      const size_t position = world_.choose(old->items->size());
      std::tie(old, made) = std::pair((*old->items)[position], (*made->items)[position]);
    }
    establish(truth(old->type.isSame(world_, made->type)), "the types are the same");
    const Terms dims = old->dims();
    establish(equal(dims, made->dims()), "the shapes are the same");
    showElements(*old, *made, tolerance);
    if (!findings_.isSatisfiable)
      findings_.isSatisfiable = solver_.solve(world_.premises()) == Answer::Possible;
  }

private:
  void showElements(Array& old, Array& made, double tolerance) {
    for (const Term size : old.dims())
      world_.assume(size > 0);
    if (old.flatElements || made.flatElements) {
      const Term position = world_.freshIndex(1)[0];
      if (world_.simplify(equal(old.atFlat(position), made.atFlat(position))).isTrue()) return;
    }
    const Terms index = world_.freshIndex(old.rank());
    world_.assume(isWithin(index, old.dims()));
    cancelFactors(world_);
    const Term before = old.at(world_.simplify(index)), after = made.at(world_.simplify(index));
    establish(tolerance == 0 ? equal(before, after) : abs(before - after) <= real(tolerance),
              "the elements are the same",
              /*isLast=*/true);
  }

  /// For any size if it can, else with small divisors and sums, and else with all sizes small. A goal is a
  /// premise of the next.
  void establish(Term goal, std::string_view what, bool isLast = false) {
    const auto isShown = [&](Stage stage) {
      return world_.simplify(goal).isTrue() || world_.once([&] { return holds(goal, stage); });
    };
    const bool isEasy = isShown(Stage::Quick);
    if (!isEasy) identifySizes();
    if (!isEasy && !isShown(Stage::AnySize) && !(boundDivisors(goal) && isShown(Stage::SmallDivisors))) {
      for (const Term size : Terms(world_.sizes))
        world_.bounded(size);
      if (!isShown(Stage::SmallSizes)) throw Unproven{std::string(what)};
    }
    if (!isLast) world_.assume(goal);
  }

  /// The solver does not see that two products are equal if their factors are, but the normal form does.
  void identifySizes() {
    Terms distinct{1};
    for (const Term each : Terms(world_.sizes)) {
      const Term size = world_.simplify(each);
      if (!size.is(Term::Kind::Symbol) || llvm::is_contained(distinct, size)) continue;
      const auto* same = llvm::find_if(distinct, [&](Term other) {
        return world_.once([&] { return world_.proves(equal(size, other)); });
      });
      same == distinct.end() ? distinct.push_back(size) : world_.assume(equal(size, *same));
    }
    cancelFactors(world_);
  }

  /// False if there are none.
  bool boundDivisors(Term goal) {
    bool hasAny = false;
    for (;; hasAny = true) {
      std::optional<Term> divisor;
      llvm::SmallPtrSet<const TermNode*, 32> seen;
      for (const Term part : world_.withRelevantPremises(world_.simplify(goal)))
        if (!divisor) divisor = unknownDivisorIn(part, seen);
      if (!divisor) return hasAny;
      world_.bounded(*divisor);
    }
  }

  std::optional<Term> unknownDivisorIn(Term term, llvm::SmallPtrSetImpl<const TermNode*>& seen) {
    if (!seen.insert(term.node()).second) return std::nullopt;
    for (const auto& [position, operand] : llvm::enumerate(term->operands)) {
      const bool divides = term.is(Term::Kind::Quotient) && position == 1;
      const bool counts = term.is(Term::Kind::Fold) && position > 0 && position % 2 == 0;
      if ((divides || counts) && !operand->hasOpenRead && !world_.simplify(operand).is(Term::Kind::Number))
        return operand;
      if (const std::optional<Term> inner = unknownDivisorIn(operand, seen)) return inner;
    }
    return std::nullopt;
  }

  bool holds(Term goal, Stage stage) {
    const bool isOpen = stage != Stage::SmallSizes;
    goal = world_.simplify(goal);
    if (goal->foldDepth == 0 && world_.proves(goal)) return true;
    if (stage == Stage::Quick) return goal->foldDepth > 0 && world_.proves(normalized(world_, goal));
    goal = world_.simplify(normalized(world_, goal));
    if (world_.proves(goal)) return true;
    std::vector<Term> conditions = world_.premises();
    conditions.push_back(!goal);
    llvm::append_range(conditions, world_.currentPremises());
    if (solver_.excludes(conditions)) return true;
    // Once a bound is certain, a hard question for any size buys nothing.
    if (isOpen && openFailures_ >= mostOpenAttempts) return false;
    if (solver_.solve(world_.withRelevantPremises(!goal)) == Answer::Impossible) return true;
    const Answer answer = solver_.solve(conditions);
    if (answer == Answer::Impossible) return true;
    openFailures_ += isOpen ? 1 : 0;
    if (findings_.witnesses.size() < mostWitnesses && answer == Answer::Possible)
      if (std::optional<Witness> witness = witnessOf(scene_, solver_, conditions))
        findings_.witnesses.push_back(*std::move(witness));
    return false;
  }

  Scene& scene_;
  World& world_;
  Solver& solver_;
  Findings& findings_;
  size_t& openFailures_;
};

} // namespace

void explore(const Claim& claim, const Limits& limits, Solver& solver, Findings& findings) {
  Trail trail;
  size_t failures = 0, openFailures = 0;
  const auto fail = [&](std::string obstacle) {
    if (findings.obstacle.empty()) findings.obstacle = std::move(obstacle);
    ++failures;
  };
  do {
    solver.spend(unitsPerPath);
    allowTerms(mostTermsPerPath);
    World world(trail, solver, limits);
    Scene scene{world, claim.setting};
    try {
      Goals(scene, solver, findings, openFailures).show(claim.build(scene), claim.tolerance);
    } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): there is nothing to show on this path.
    } catch (const Unsupported& unsupported) {
      fail(unsupported.reason);
    } catch (const Unproven& unproven) {
      fail(concat("it could not be shown that ", unproven.what));
    }
    findings.isBounded |= world.isBounded;
    findings.usesReals |= world.usesReals;
    findings.usesListLength |= world.usesListLength;
    findings.usesApproximation |= world.usesApproximation;
  } while (failures < mostFailures && trail.advance());
}

} // namespace graft::check::prove
