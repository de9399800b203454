#include "runtime/shape/dim/expression.h"

#include "runtime/support/text.h"

namespace graft {

constinit const shape::Sum Dim::unknownSum;

bool Dim::isResolved() const { return !sum_ || sum_->isResolved; }
int64_t Dim::lowerBound() const { return shape::rangeOf(*this).low; }
int64_t Dim::upperBound() const { return shape::rangeOf(*this).high; }

namespace shape {
namespace {

/// Graded lexicographic order, which multiplication keeps and long division relies on.
bool comesBefore(const Term& a, const Term& b) {
  if (a.factors().size() != b.factors().size()) return a.factors().size() > b.factors().size();
  return std::ranges::lexicographical_compare(a.factors(), b.factors(), {}, &Atom::id, &Atom::id);
}

/// Sorts, and adds up like terms. False on overflow.
bool collect(llvm::SmallVectorImpl<Term>& terms) {
  if (!llvm::is_sorted(terms, comesBefore)) std::sort(terms.begin(), terms.end(), comesBefore);
  size_t kept = 0;
  for (const Term& term : terms) {
    if (kept == 0 || terms[kept - 1].monomial != term.monomial)
      terms[kept++] = term;
    else if (int64_t& total = terms[kept - 1].coefficient;
             __builtin_add_overflow(total, term.coefficient, &total))
      return false;
  }
  terms.truncate(kept);
  llvm::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  return llvm::none_of(terms, [](const Term& term) { return term.coefficient == lowest; });
}

Sum summarize(DimPool& pool, std::span<const Term> terms) {
  Sum sum{.pool = &pool, .terms = terms, .range = {0, 0}, .isResolved = true};
  for (const Term& term : terms) {
    Interval range{term.coefficient, term.coefficient};
    for (const Atom* atom : term.factors()) {
      range = range * atom->range;
      sum.size += atom->size;
      sum.newestAtom = std::max(sum.newestAtom, atom->id);
      sum.isResolved &= atom->isResolved;
    }
    sum.range = sum.range + range;
  }
  return sum;
}

} // namespace

Interval rangeOf(Dim dim) {
  const Interval offset{dim.offset(), dim.offset()};
  return dim.isStatic() ? offset : dim.sum()->range + offset;
}

const Atom* atomOf(Dim dim) {
  const auto terms = termsOf(dim);
  return terms.size() == 1 && terms[0].coefficient == 1 ? terms[0].loneFactor() : nullptr;
}

const Atom* symbolOf(Dim dim) {
  const Atom* atom = atomOf(dim);
  return atom && atom->kind == Atom::Kind::Symbol && dim.offset() == 0 ? atom : nullptr;
}

bool isWrittenBefore(Dim a, Dim b) {
  if (a.sum() == b.sum()) return a.offset() < b.offset();
  if (a.isStatic() || b.isStatic()) return b.isStatic();
  return std::ranges::lexicographical_compare(termsOf(a), termsOf(b), [](const Term& x, const Term& y) {
    return x.monomial == y.monomial ? x.coefficient < y.coefficient : comesBefore(x, y);
  });
}

Atom& DimPool::newAtom() { return *new (arena_) Atom{.id = atomCount_++, .range = {0, highest}}; }

Dim DimPool::symbol(std::string_view name) {
  auto& entry = *names_.try_emplace(name).first;
  if (!entry.second) {
    Atom& atom = newAtom();
    atom.name = entry.first();
    atom.isResolved = true;
    entry.second = &atom;
  }
  return dimOf(*entry.second);
}

bool DimPool::hasSymbol(std::string_view name) const { return names_.lookup(name) != nullptr; }

Dim DimPool::freshSymbol(Dim bound) {
  if (bound.upperBound() <= 0) return 0;
  Atom& atom = newAtom();
  atom.bound = bound;
  atom.range.high = bound.upperBound();
  while (atom.name.empty())
    if (const auto [entry, isNew] = names_.try_emplace(concat("unk", freshCount_++)); isNew)
      atom.name = entry->first();
  return dimOf(atom);
}

void DimPool::rename(const Atom& symbol, std::string_view name) {
  symbol.name = names_.try_emplace(name).first->first();
}

Dim DimPool::operation(Atom::Kind kind, Dims operands, Interval range) {
  if (range.low == range.high && range.low != lowest && range.low != highest) return range.low;
  auto hash = static_cast<uint64_t>(kind);
  size_t size = 1;
  for (const Dim operand : operands) {
    hash = mix(hash, operand.hash());
    size += sizeOf(operand);
  }
  if (size > maxExpressionSize) return Dim::unknown();
  const auto matches = [&](const Atom& atom) {
    return atom.kind == kind && std::ranges::equal(atom.operands, operands);
  };
  return dimOf(*operations_.intern(hash, matches, [&] {
    Atom& atom = newAtom();
    atom.kind = kind;
    atom.isResolved = std::ranges::all_of(operands, &Dim::isResolved);
    atom.size = size;
    atom.range = range;
    atom.operands = copy(operands);
    return &atom;
  }));
}

Dim DimPool::dimOf(const Atom& atom) {
  const Atom* factors[] = {&atom};
  return dimOf(Term{1, monomial(factors)});
}

const Monomial* DimPool::monomial(std::span<const Atom* const> sortedFactors) {
  uint64_t hash = 1;
  for (const Atom* atom : sortedFactors)
    hash = mix(hash, atom);
  return monomials_.intern(
      hash, [&](const Monomial& other) { return std::ranges::equal(other.factors, sortedFactors); },
      [&] { return new (arena_) Monomial{copy(sortedFactors)}; });
}

Dim DimPool::sum(llvm::SmallVector<Term, 8> terms, int64_t offset) {
  if (!collect(terms)) return Dim::unknown();
  if (terms.empty()) return offset;
  uint64_t hash = 1;
  for (const Term& term : terms)
    hash = mix(mix(hash, term.monomial), static_cast<uint64_t>(term.coefficient));
  const Sum* sum = sums_.intern(
      hash, [&](const Sum& other) { return std::ranges::equal(other.terms, terms); },
      [&] { return new (arena_) Sum(summarize(*this, copy<Term>(terms))); });
  return sum->size > maxExpressionSize ? Dim::unknown() : Dim(sum, offset);
}

} // namespace shape
} // namespace graft
