#include "runtime/symbolic/path.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::symbolic {
namespace {

using Kind = Term::Kind;
using Options = std::vector<int64_t>;

constexpr size_t mostEqualProducts = 8;

/// How much it helps to write `part` as `rest` from now on; 0 if it must not be.
int gainOfReplacing(Term part, Term rest) {
  if (rest.contains(part) || rest->foldDepth > 0) return 0;
  if (part->sort == Sort::Integer && rest->sort == Sort::Real) return 0;
  if (part.is(Kind::Symbol)) return part->operands.empty() ? 2 : 3;
  return rest.is(Kind::Number) || rest.is(Kind::Symbol) ? 1 : 0;
}

} // namespace

int64_t Trail::decide(FunctionRef<Options()> options) {
  if (position_ == decisions_.size()) {
    Options found = options();
    if (found.empty()) throw DeadEnd{};
    decisions_.push_back({std::move(found)});
  }
  const Decision& decision = decisions_[position_++];
  return decision.options[decision.taken];
}

bool Trail::advance() {
  position_ = 0;
  while (!decisions_.empty() && ++decisions_.back().taken == decisions_.back().options.size())
    decisions_.pop_back();
  return !decisions_.empty();
}

size_t Path::choose(size_t count) {
  if (count == 1) return 0;
  return trail_.decide([&] {
    Options all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  });
}

bool Path::branch(Term condition) {
  condition = simplify(condition);
  if (condition.is(Kind::Truth)) return condition.isTrue();
  const bool holds = trail_.decide([&] {
    return proves(condition) ? Options{1} : proves(!condition) ? Options{0} : Options{1, 0};
  }) != 0;
  assume(holds ? condition : !condition);
  return holds;
}

int64_t Path::valueIn(Term term, int64_t low, int64_t high) {
  term = simplify(term);
  if (term.is(Kind::Number)) {
    if (!Range{low, high}.holds(term->range)) throw DeadEnd{};
    return *term.toInteger();
  }
  const int64_t value = trail_.decide([&] {
    const bool isFree = (term->symbols & mentioned_).none();
    Options possible;
    for (int64_t each = low; each <= high; ++each)
      if (isFree || !proves(!equal(term, each))) possible.push_back(each);
    return possible;
  });
  assume(equal(term, value));
  return value;
}

bool Path::once(FunctionRef<bool()> compute) {
  return trail_.decide([&] { return Options{compute() ? 1 : 0}; }) != 0;
}

void Path::assume(Term condition) {
  condition = simplify(condition);
  if (condition.isFalse()) throw DeadEnd{};
  if (condition.is(Kind::And)) {
    for (const Term part : condition->operands)
      assume(part);
  } else if (!condition.isTrue()) {
    premises_.push_back(condition);
    mentioned_ |= condition->symbols;
    learn(condition);
  }
}

void Path::learn(Term literal) {
  const bool isNegated = literal.is(Kind::Not);
  known_[(isNegated ? literal[0] : literal).node()] = truth(!isNegated);
  if (literal.is(Kind::IsZero)) solve(literal[0]);
  simplified_.clear();
}

void Path::solve(Term zero) {
  int bestGain = 0;
  Term bestPart, bestRest;
  for (const auto& [coefficient, part] : monomialsOf(zero)) {
    if (part.is(Kind::Number)) continue;
    const Term rest = part - zero * (1 / coefficient);
    if (const int gain = gainOfReplacing(part, rest); gain >= std::max(bestGain, 1))
      std::tie(bestGain, bestPart, bestRest) = std::tie(gain, part, rest);
  }
  if (bestGain > 0) known_[bestPart.node()] = bestRest;
}

bool Path::proves(Term condition, std::span<const Term> context) {
  condition = simplify(condition);
  if (condition.is(Kind::Truth)) return condition.isTrue();
  if (condition.is(Kind::And))
    return llvm::all_of(condition->operands, [&](Term part) { return proves(part, context); });
  return oracle_.excludes(withRelevantPremises(!condition, context));
}

std::vector<Term> Path::withRelevantPremises(Term condition, std::span<const Term> context) {
  std::vector<Term> relevant{condition}, others = currentPremises();
  llvm::append_range(others, context);
  SymbolSet symbols = condition->symbols;
  const auto take = [&](Term premise) {
    if ((premise->symbols & symbols).none()) return false;
    symbols |= premise->symbols;
    relevant.push_back(premise);
    return true;
  };
  while (std::erase_if(others, take) > 0) {
  }
  return relevant;
}

const std::vector<Term>& Path::currentPremises() {
  if (current_.size() == premises_.size()) return current_;
  current_.clear();
  for (const Term premise : premises_) {
    const Term atom = premise.is(Kind::Not) ? premise[0] : premise;
    const Term plainer = withOperands(atom, simplify(atom->operands));
    const Term same = atom == premise ? plainer : !plainer;
    // An equation that was solved says nothing of itself.
    current_.push_back(same.isTrue() && premise.is(Kind::IsZero) ? premise : same);
  }
  return current_;
}

Terms Path::equalProducts(Term product) {
  Terms found{simplify(product)};
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Term premise : premises_) {
      if (!premise.is(Kind::IsZero)) continue;
      const Term zero = simplify(premise[0]);
      if (zero->operands.size() != 2 || !zero.is(Kind::Sum)) continue;
      for (const Term other : {found[next] - zero, found[next] + zero})
        if (monomialsOf(other).size() == 1 && !llvm::is_contained(found, other)) found.push_back(other);
    }
    if (found.size() > mostEqualProducts) break;
  }
  return found;
}

Term Path::simplify(Term term) {
  if ((term->symbols & mentioned_).none()) return term;
  // Until it is done a term stands for itself, so equations that lead in a circle come to an end.
  if (const auto [done, isNew] = simplified_.try_emplace(term.node(), term); !isNew) return done->second;
  Term result = term;
  auto known = known_.find(term.node());
  if (known == known_.end()) {
    result = withOperands(term, simplify(term->operands));
    if (result != term) result = simplify(result);
  } else {
    result = simplify(known->second);
  }
  return simplified_[term.node()] = result;
}

Terms Path::simplify(std::span<const Term> terms) {
  Terms result;
  for (const Term term : terms)
    result.push_back(simplify(term));
  return result;
}

Term Path::fresh(Sort sort, Range range) {
  return symbol(concat('u', freshCount_++), sort, std::move(range));
}

} // namespace graft::symbolic
