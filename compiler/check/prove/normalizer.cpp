#include "compiler/check/prove/normalizer.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>

namespace graft::check::prove {
namespace {

using Kind = Term::Kind;
using Memo = llvm::DenseMap<const TermNode*, Term>;

bool isIndicator(Term term) {
  return term.is(Kind::Choice) && term[1].is(Kind::Number) && term == indicator(term[0]);
}
bool isNegatedIndicator(Term term) { return term.is(Kind::Choice) && term == indicator(!term[0]); }

/// `a` as `factor * first + second`.
std::pair<Term, Term> divided(Term a, Term factor) {
  Term whole = 0, rest = 0;
  for (const Monomial& part : monomialsOf(a)) {
    Terms factors = part.factors();
    const auto* same = llvm::find(factors, factor);
    if (factor.is(Kind::Number) && (part.coefficient / factor->number).isInteger()) {
      whole = whole + part.coefficient / factor->number * part.term;
    } else if (same != factors.end()) {
      factors.erase(same);
      whole = whole + part.coefficient * productOf(factors);
    } else {
      rest = rest + part.coefficient * part.term;
    }
  }
  return {whole, rest};
}

struct Loop {
  Reduction reduction;
  Terms counters, counts;

  bool moves(Term term) const {
    return llvm::any_of(counters, [&](Term counter) { return term.contains(counter); });
  }
  Term over(Term body) const { return foldOver(reduction, body, counters, counts); }
};

class Normalizer {
public:
  explicit Normalizer(Path& path) : path_(path) {}

  Term run(Term term) {
    if (term->operands.empty()) return term;
    if (const auto done = memo_.find(term.node()); done != memo_.end()) return done->second;
    const Term result = term.is(Kind::Choice) ? choice(term) : term.is(Kind::Fold) ? fold(term) : other(term);
    return memo_[term.node()] = result;
  }

private:
  bool proves(Term condition) { return path_.proves(condition, context_); }

  template <class Compute>
  Term given(Term condition, Compute compute) {
    const llvm::SaveAndRestore outerContext(context_);
    llvm::append_range(context_, condition.is(Kind::And) ? condition->operands : Terms{condition});
    Memo outer = std::exchange(memo_, Memo());
    const Term result = compute();
    memo_ = std::move(outer);
    return result;
  }

  /// The first term that was seen in this role and is equal to `term`.
  Term representative(const std::string& role, Term term) {
    std::vector<Term>& seen = seen_[role];
    if (term.is(Kind::Number) || term->mayBeInfinite) {
      if (!llvm::is_contained(seen, term)) seen.push_back(term);
      return term;
    }
    for (const Term earlier : seen)
      if (proves(equal(earlier, term))) return earlier;
    return seen.emplace_back(term);
  }

  Term other(Term term) {
    Terms operands;
    for (const Term operand : term->operands) {
      Term next = run(operand);
      if (term.is(Kind::Symbol) || term.is(Kind::Function))
        next = representative(concat(term->name, ' ', operands.size()), next);
      operands.push_back(next);
    }
    if (term.is(Kind::Quotient)) return reducedQuotient(operands[0], operands[1]);
    if (term.is(Kind::Wrap) && operands[0]->foldDepth == 0 && proves(isIn(operands[0], term->range)))
      return operands[0];
    return withOperands(term, operands);
  }

  Term choice(Term term) {
    const Term condition = run(term[0]);
    // An index into an axis that may broadcast is the index itself, where it is known to lie within.
    if (term[1] == 0 && condition.is(Kind::IsZero) && !term->hasOpenRead && !term->mayBeInfinite &&
        proves(implies(condition, equal(term[2], 0))))
      return run(term[2]);
    if (proves(condition)) return run(term[1]);
    if (proves(!condition)) return run(term[2]);
    const auto branch = [&](Term holds, Term value) {
      return value->hasOpenRead ? given(holds, [&] { return run(value); }) : run(value);
    };
    const Term ifTrue = branch(condition, term[1]), ifFalse = branch(!condition, term[2]);
    // As a factor, padding does not keep a weight from leaving the sum.
    if (isInSum_ && ifFalse == 0 && ifTrue->hasOpenRead) return indicator(condition) * ifTrue;
    if (isInSum_ && ifTrue == 0 && ifFalse->hasOpenRead) return indicator(!condition) * ifFalse;
    return symbolic::choice(condition, ifTrue, ifFalse);
  }

  /// Undoes the flattening of an index: `(i * n + j) // n` is `i`.
  Term reducedQuotient(Term a, Term b) {
    if (b == 1 || b == 0 || !proves(b > 0)) return quotient(a, b);
    if (a.is(Kind::Quotient) && proves(a[1] > 0)) return reducedQuotient(a[0], a[1] * b);
    if (proves(0 <= a && a < b)) return 0;
    const auto parts = monomialsOf(b);
    if (parts.size() > 1) return quotient(a, b);
    Terms factors = parts[0].factors();
    if (parts[0].coefficient != 1) factors.push_back(parts[0].coefficient);
    for (const Term factor : factors) {
      const auto [whole, rest] = divided(a, factor);
      if (whole == 0 || !proves(factor > 0)) continue;
      if (factors.size() == 1) return whole + reducedQuotient(rest, b);
      if (proves(0 <= rest && rest < factor)) return reducedQuotient(whole, divided(b, factor).first);
    }
    return quotient(a, b);
  }

  Term fold(Term term) {
    Loop loop{static_cast<Reduction>(*term->number.toInteger())};
    for (size_t at = 1; at < term->operands.size(); at += 2) {
      const Term count = run(term[at + 1]);
      loop.counters.push_back(term[at]);
      loop.counts.push_back(proves(equal(count, 1)) ? 1 : representative("#count", count));
    }
    if (const Term simpler = loop.over(term[0]); simpler != term) return run(simpler);
    const bool hasTerms = proves(isWithin(Terms(loop.counts.size(), 0), loop.counts));
    const llvm::SaveAndRestore outer(isInSum_, loop.reduction == Reduction::Sum);
    const Term body = given(isWithin(loop.counters, loop.counts), [&] { return run(term[0]); });
    if (loop.reduction == Reduction::Sum) return splitSum(loop, body, hasTerms);
    if (loop.reduction == Reduction::Product || !hasTerms || body->mayBeInfinite) return known(loop, body);
    Term moving = 0;
    for (const auto& [coefficient, part] : monomialsOf(body))
      if (loop.moves(part)) moving = moving + coefficient * part;
    return known(loop, moving) + (loop.reduction == Reduction::Max ? body - moving : 0);
  }

  Term splitSum(const Loop& loop, Term body, bool hasTerms) {
    Term total = 0;
    for (const Monomial& part : monomialsOf(body)) {
      Term fixed = part.coefficient, moving = 1, counts = truth(true);
      for (const Term factor : part.factors()) {
        if (isIndicator(factor) || isNegatedIndicator(factor))
          counts = counts && equal(factor, 1);
        else if (loop.moves(factor))
          moving = moving * factor;
        else
          fixed = fixed * factor;
      }
      moving = moving * given(isWithin(loop.counters, loop.counts), [&] {
                 return counts.isTrue() ? 1 : indicator(representative("#condition", counts));
               });
      total = total + fixed * (moving == 1 && hasTerms ? productOf(loop.counts) : known(loop, moving));
    }
    return total;
  }

  /// The fold of `body`, or an earlier one that has the same terms.
  Term known(Loop loop, Term body) {
    bool isRenamed = false;
    for (auto [position, counter] : llvm::enumerate(loop.counters)) {
      const Term plain = counterFor(body, position);
      isRenamed = isRenamed || plain != counter;
      body = replaced(body, std::exchange(counter, plain), plain);
    }
    const Term fold = loop.over(body);
    if (isRenamed || !fold.is(Kind::Fold)) return run(fold);
    return given(isWithin(loop.counters, loop.counts), [&] {
      for (const Term earlier : folds_)
        if (earlier == loop.over(earlier[0]) && proves(equal(earlier[0], body))) return earlier;
      return folds_.emplace_back(fold);
    });
  }

  Path& path_;
  /// What holds where the term at hand is needed: the conditions of choices, and the ranges of counters.
  std::vector<Term> context_;
  Memo memo_;
  std::map<std::string, std::vector<Term>> seen_;
  std::vector<Term> folds_;
  bool isInSum_ = false;
};

} // namespace

Term normalized(Path& path, Term term) { return Normalizer(path).run(path.simplify(term)); }

void cancelFactors(Path& path) {
  for (const Term premise : std::vector(path.premises())) {
    if (!premise.is(Kind::IsZero)) continue;
    Term zero = path.simplify(premise[0]);
    const auto parts = monomialsOf(zero);
    if (parts.size() != 2) continue;
    for (const Term factor : parts[0].factors())
      if (const auto [whole, rest] = divided(zero, factor); rest == 0 && path.proves(!equal(factor, 0)))
        zero = whole;
    path.assume(equal(zero, 0));
  }
}

} // namespace graft::check::prove
