#include "compiler/check/prove/prove.h"

#include "compiler/check/generate/subject.h"
#include "compiler/check/prove/claim.h"
#include "compiler/check/prove/original.h"
#include "compiler/check/prove/z3_library.h"
#include "runtime/ops/meanings/meaning.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {
namespace {

/// The search goes past `usualRank` only for a rule that has not fired by then.
constexpr int64_t leastRank = 3, usualRank = 4, mostRank = 6;
constexpr int64_t leastSize = 2, usualSize = 3;
/// A proof is widened only if it took no more than this share of the effort.
constexpr uint64_t shareToGoOn = 6;

void addPairs(World& world, const Item& target, const Item& with, Pairs& pairs) {
  if (target.is(Item::Kind::None) || with.is(Item::Kind::None)) return;
  if (target.is(Item::Kind::List)) {
    if (!with.is(Item::Kind::List) || with.items().size() != target.items().size()) throw DeadEnd{};
    for (const auto& [old, made] : llvm::zip(target.items(), with.items()))
      addPairs(world, old, made, pairs);
    return;
  }
  Array* made = target.array ? constantOf(world, with, target.array->type) : nullptr;
  if (!made) throw DeadEnd{};
  pairs.emplace_back(target.array, made);
}

Pairs rewrite(Scene& scene, const sema::Rule& rule) {
  Evaluator evaluator(scene, rule.variables);
  buildOriginal(scene, rule, evaluator);
  for (const sema::Expr* guard : rule.guards)
    evaluator.assume(*guard);
  Evaluator onData = evaluator;
  onData.seesData = true;
  for (const sema::Expr* assumption : rule.assumptions)
    onData.assume(*assumption);
  Pairs pairs;
  for (const sema::Replacement& replacement : rule.replacements)
    if (const Item target = evaluator.evaluate(*replacement.target); !target.is(Item::Kind::None))
      addPairs(scene.world, target, evaluator.evaluate(*replacement.with), pairs);
  return pairs;
}

/// The first operator of the rule that has no meaning, if any. That spares the paths that lead up to it.
const OpSchema* operatorWithoutMeaning(const sema::Rule& rule) {
  const OpSchema* found = nullptr;
  const auto look = [&](const sema::Operator& op) {
    if (!found && op.schema && !op.any && !op.declared && !ops::meaningOf(*op.schema)) found = op.schema;
  };
  forEachPattern(rule, [&](const sema::Pattern& pattern) { look(pattern.node.op); });
  forEachExpression(rule, [&](const sema::Expr& expr) { look(expr.construction.op); });
  return found;
}

/// All the rows of a rule, up to one rank.
struct Round {
  Limits limits;
  Findings findings;
  bool isComplete = true;

  bool hasFailed() const { return !findings.obstacle.empty(); }
  bool isProof() const { return isComplete && !hasFailed() && findings.isSatisfiable; }
};

Round runRound(std::span<const sema::Rule> rows, const Options& options, const Limits& limits,
               Solver& solver) {
  Round round{limits};
  Findings& findings = round.findings;
  bool hasFired = false, hasIdleRow = false;
  for (const sema::Rule& row : rows) {
    Setting setting{row.opsets, options.params, options.reshapers, plan::findResultTargets(row)};
    findings.isSatisfiable = false;
    try {
      explore({setting, row.tolerance, [&](Scene& scene) { return rewrite(scene, row); }}, round.limits,
              solver, findings);
    } catch (const OutOfEffort&) {
      round.isComplete = false;
    }
    for (Witness& witness : findings.witnesses)
      if (!witness.row) witness.row = &row;
    if (round.hasFailed() && !row.row.empty())
      findings.obstacle = concat("for ", row.row, ", ", findings.obstacle);
    if (round.hasFailed() || !round.isComplete) return round;
    hasFired = hasFired || findings.isSatisfiable;
    hasIdleRow = hasIdleRow || (!findings.isSatisfiable && !row.isOptional);
  }
  findings.isSatisfiable = hasFired && !hasIdleRow;
  return round;
}

Proof proofOf(const Round& round, const sema::Rule& rule) {
  const auto& [limits, findings, isComplete] = round;
  Proof proof{findings.isBounded ? Proof::Strength::Bounded : Proof::Strength::AnySize};
  proof.notes.push_back(concat("up to rank ", limits.rank));
  if (findings.isBounded)
    proof.notes.push_back(
        concat("with sizes, divisors and other integers that decide a length up to ", limits.size));
  if (findings.usesListLength) proof.notes.push_back(concat("with lists of up to ", limits.size, " values"));
  proof.notes.emplace_back(findings.usesReals ? "with exact integers, and floats as real numbers"
                                              : "with exact elements");
  if (findings.usesApproximation)
    proof.notes.emplace_back("with each ~ number as the constant that it stands for");
  if (rule.tolerance != 0) proof.notes.push_back(concat("within ", rule.tolerance));
  for (const sema::Expr* assumption : rule.assumptions)
    proof.notes.push_back(concat("assuming ", assumption->span.text()));
  return proof;
}

std::string whyNot(const Round& round) {
  if (round.hasFailed()) return round.findings.obstacle;
  if (!round.isComplete) return concat("the effort ran out at rank ", round.limits.rank);
  return "nothing was found that meets its premises";
}

} // namespace

Status availability() { return z3Library() ? Status{} : z3Library().status(); }

Outcome proveRule(std::span<const sema::Rule> rows, const Options& options) {
  for (const sema::Rule& row : rows)
    if (const OpSchema* schema = operatorWithoutMeaning(row))
      return {.proof = {.notes = {concat(schema->name, " has no stated meaning")}}};
  Solver solver(options.effort);
  Outcome outcome;
  for (Limits limits{.rank = leastRank, .size = leastSize}; limits.rank <= mostRank;) {
    Round round = runRound(rows, options, limits, solver);
    std::ranges::move(round.findings.witnesses, std::back_inserter(outcome.witnesses));
    const bool hasProof = outcome.proof.strength != Proof::Strength::None;
    // A proof for any size is not given up for a bounded one of a higher rank.
    const bool isWeaker = outcome.proof.strength == Proof::Strength::AnySize && round.findings.isBounded;
    if (round.isProof() && !isWeaker)
      outcome.proof = proofOf(round, rows.front());
    else if (!hasProof)
      outcome.proof.notes = {whyNot(round)};
    else if (round.hasFailed())
      outcome.proof.notes.push_back(concat("but beyond that, ", whyNot(round)));
    if (!round.isComplete || round.hasFailed()) break;
    const bool needsSizes = !isWeaker && limits.size < usualSize &&
                            ((round.isProof() && round.findings.isBounded) || round.findings.usesListLength);
    if (round.isProof() &&
        (solver.spent() > options.effort / shareToGoOn || (limits.rank >= usualRank && !needsSizes)))
      break;
    ++(needsSizes ? limits.size : limits.rank);
  }
  return outcome;
}

int64_t proveReshaper(const sema::Function& function, const Options& options) {
  Solver solver(options.effort);
  Setting setting{sema::OpsetSet::between(1, latestOpset), options.params, options.reshapers};
  const auto build = [&](Scene& scene) {
    Array& x = scene.world.leaf();
    Array& wanted = anyReshape(scene, x);
    Pairs pairs;
    addPairs(scene.world, wanted, Evaluator(scene, {}).call(function, {x, Item::listOf(wanted.dims())}),
             pairs);
    return pairs;
  };
  int64_t proved = 0;
  try {
    for (const int64_t rank : {leastRank, usualRank}) {
      Findings findings;
      explore({setting, 0, build}, {.rank = rank}, solver, findings);
      if (!findings.obstacle.empty() || findings.isBounded || findings.usesReals) break;
      proved = rank;
    }
  } catch (const OutOfEffort&) { // NOLINT(bugprone-empty-catch): the rank that was reached stands.
  }
  return proved;
}

} // namespace graft::check::prove
