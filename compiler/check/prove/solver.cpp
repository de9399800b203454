#include "compiler/check/prove/solver.h"

#include "compiler/check/prove/encoding.h"
#include "compiler/check/prove/outline.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace graft::check::prove {
namespace {

/// The effort that one question may take.
constexpr unsigned quickLimit = 60'000, exactLimit = 150'000;
constexpr unsigned mostMilliseconds = 2000;
/// Work that Z3 does not count: putting a question, outlining it, and building terms.
constexpr uint64_t unitsPerQuestion = 300, entriesPerUnit = 8, unitsPerTerm = 2;

Z3_context newContext(const Z3& z3) {
  Z3_config config = z3.mk_config();
  Z3_context context = z3.mk_context(config);
  z3.del_config(config);
  return context;
}

} // namespace

struct Solver::State {
  State() : quickSolver(newSolver(quickLimit)) {}
  ~State() {
    keep(nullptr);
    z3.solver_dec_ref(context, quickSolver);
    z3.del_context(context);
  }

  Z3_solver newSolver(unsigned limit) const {
    Z3_solver solver = z3.mk_simple_solver(context);
    z3.solver_inc_ref(context, solver);
    Z3_params params = z3.mk_params(context);
    z3.params_inc_ref(context, params);
    z3.params_set_uint(context, params, z3.mk_string_symbol(context, "rlimit"), limit);
    // The complete procedure for real polynomials does work that it does not count.
    z3.params_set_bool(context, params, z3.mk_string_symbol(context, "arith.nl.nra"), false);
    z3.params_set_bool(context, params, z3.mk_string_symbol(context, "ctrl_c"), false);
    // Z3 now and then computes with huge numbers, and does not count that. Such a question has no answer
    // anyway.
    if (limit == exactLimit)
      z3.params_set_uint(context, params, z3.mk_string_symbol(context, "timeout"), mostMilliseconds);
    z3.solver_set_params(context, solver, params);
    z3.params_dec_ref(context, params);
    return solver;
  }

  Z3_lbool check(Z3_solver solver, Encoding& encoding, std::span<const Term> conditions) const {
    for (Z3_ast formula : encoding.withLemmas(conditions))
      z3.solver_assert(context, solver, formula);
    return z3.solver_check(context, solver);
  }

  /// Since the last call.
  uint64_t unitsUsed(Z3_solver solver) {
    const uint64_t before = units;
    Z3_stats stats = z3.solver_get_statistics(context, solver);
    z3.stats_inc_ref(context, stats);
    for (unsigned at = 0; at < z3.stats_size(context, stats); ++at)
      if (std::string_view(z3.stats_get_key(context, stats, at)) == "rlimit count")
        units = z3.stats_is_uint(context, stats, at)
                    ? z3.stats_get_uint_value(context, stats, at)
                    : static_cast<uint64_t>(z3.stats_get_double_value(context, stats, at));
    z3.stats_dec_ref(context, stats);
    return units - before + unitsPerQuestion;
  }

  void keep(Z3_model found) {
    if (found) z3.model_inc_ref(context, found);
    if (model) z3.model_dec_ref(context, model);
    model = found;
  }

  const Z3& z3 = *z3Library();
  Z3_context context = newContext(z3);
  Encoding linear{context, true}, exact{context, false};
  Z3_solver quickSolver;
  Z3_model model = nullptr;
  uint64_t units = 0;
  uint64_t termsSeen = termsMade();
  Outliner outliner;
  std::map<Outline, bool> excluded;
  /// Only answers without a solution.
  std::map<Outline, Answer> answers;
};

Solver::Solver(uint64_t effort) : state_(std::make_unique<State>()), effort_(effort) {}
Solver::~Solver() = default;

void Solver::spend(uint64_t units) {
  spent_ += units + unitsPerTerm * (termsMade() - std::exchange(state_->termsSeen, termsMade()));
  if (spent_ > effort_) throw OutOfEffort{};
}

bool Solver::excludes(std::span<const Term> conditions) {
  State& state = *state_;
  Outline key = state.outliner.outlineOf(conditions);
  spend(key.size() / entriesPerUnit);
  if (const auto known = state.excluded.find(key); known != state.excluded.end()) return known->second;
  state.z3.solver_push(state.context, state.quickSolver);
  const bool isExcluded = state.check(state.quickSolver, state.linear, conditions) == Z3_L_FALSE;
  state.z3.solver_pop(state.context, state.quickSolver, 1);
  spend(state.unitsUsed(state.quickSolver));
  return state.excluded[std::move(key)] = isExcluded;
}

Solver::Answer Solver::solve(std::span<const Term> conditions) {
  State& state = *state_;
  Outline key = state.outliner.outlineOf(conditions);
  spend(key.size() / entriesPerUnit);
  if (const auto known = state.answers.find(key); known != state.answers.end()) return known->second;
  Z3_solver solver = state.newSolver(exactLimit);
  const Z3_lbool found = state.check(solver, state.exact, conditions);
  if (found == Z3_L_TRUE) state.keep(state.z3.solver_get_model(state.context, solver));
  const uint64_t units = state.unitsUsed(solver);
  state.z3.solver_dec_ref(state.context, solver);
  spend((found == Z3_L_UNDEF ? exactLimit : units) + 10 * unitsPerQuestion);
  if (found == Z3_L_TRUE) return Answer::Possible;
  return state.answers[std::move(key)] = found == Z3_L_FALSE ? Answer::Impossible : Answer::Unknown;
}

Rational Solver::valueOf(Term term) {
  constexpr unsigned digits = 60;
  State& state = *state_;
  Z3_ast value = nullptr;
  state.z3.model_eval(state.context, state.model, state.exact.of(term), /*model_completion=*/true, &value);
  if (term->sort == Sort::Bool) return state.z3.get_bool_value(state.context, value) == Z3_L_TRUE ? 1 : 0;
  return Rational::parse(state.z3.get_numeral_decimal_string(state.context, value, digits));
}

} // namespace graft::check::prove
