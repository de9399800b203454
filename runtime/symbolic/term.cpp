// The table of terms, and what walks them.
#include "runtime/symbolic/intern.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringMap.h>

#include <cmath>
#include <deque>
#include <unordered_map>

namespace graft::symbolic {
namespace {

using Kind = Term::Kind;

/// It only grows. Each proof has a process of its own, and the table goes with that.
struct Table {
  std::deque<TermNode> nodes;
  std::unordered_multimap<size_t, const TermNode*> byHash;
  llvm::StringMap<size_t> symbolBits;
  std::deque<std::string> texts;
  uint64_t made = 0, allowed = UINT64_MAX;
};

Table& table() {
  thread_local Table terms;
  return terms;
}

size_t hashOf(const TermNode& node) {
  llvm::hash_code hash = llvm::hash_combine(node.kind, node.number.hash(), node.name);
  for (const Term operand : node.operands)
    hash = llvm::hash_combine(hash, operand->id);
  for (const Rational& coefficient : node.coefficients)
    hash = llvm::hash_combine(hash, coefficient.hash());
  return hash;
}

bool areSame(const TermNode& a, const TermNode& b) {
  return a.kind == b.kind && a.sort == b.sort && a.operands == b.operands && a.number == b.number &&
         a.coefficients == b.coefficients && a.name == b.name && a.range == b.range;
}

/// `x[0]` and `x[1]` count as two symbols, so that what is known of one is not dragged into questions about
/// the other.
void markSymbol(TermNode& node) {
  std::string key = node.name;
  if (llvm::all_of(node.operands, [](Term index) { return index.is(Kind::Number); }))
    for (const Term index : node.operands)
      key += ' ' + index->number.str();
  else
    node.hasOpenRead = true;
  llvm::StringMap<size_t>& bits = table().symbolBits;
  node.symbols.set(bits.try_emplace(key, bits.size()).first->second % node.symbols.size());
}

bool containsPart(Term term, Term part, llvm::SmallPtrSetImpl<const TermNode*>& seen) {
  if (term == part) return true;
  if (term->id < part->id || (part->symbols & ~term->symbols).any() || !seen.insert(term.node()).second)
    return false;
  return llvm::any_of(term->operands, [&](Term operand) { return containsPart(operand, part, seen); });
}

Term replaceIn(Term term, Term from, llvm::DenseMap<const TermNode*, Term>& done) {
  if (const auto known = done.find(term.node()); known != done.end()) return known->second;
  if ((from->symbols & ~term->symbols).any()) return term;
  for (size_t at = 1; term.is(Kind::Fold) && at < term->operands.size(); at += 2)
    if (term[at] == from) return term;
  Terms operands;
  for (const Term operand : term->operands)
    operands.push_back(replaceIn(operand, from, done));
  const Term result = withOperands(term, operands);
  return done[term.node()] = result;
}

Term refolded(Term fold, const Terms& operands) {
  Terms counters, counts;
  for (size_t at = 1; at < operands.size(); at += 2) {
    counters.push_back(operands[at]);
    counts.push_back(operands[at + 1]);
  }
  return foldOver(static_cast<Reduction>(*fold->number.toInteger()), operands[0], counters, counts);
}

Term numberTerm(const Rational& number) {
  return intern({.kind = Kind::Number,
                 .sort = number.isInteger() ? Sort::Integer : Sort::Real,
                 .number = number,
                 .range = {number, number}});
}

} // namespace

uint64_t termsMade() { return table().made; }
void allowTerms(uint64_t count) { table().allowed = table().made + count; }

Term intern(TermNode node) {
  Table& terms = table();
  if (++terms.made > terms.allowed) throw Unsupported{"its formulas grow too large"};
  const size_t hash = hashOf(node);
  for (auto [at, end] = terms.byHash.equal_range(hash); at != end; ++at)
    if (areSame(*at->second, node)) return Term(*at->second);
  node.id = terms.nodes.size();
  node.mayBeInfinite = node.kind == Kind::Infinity;
  for (const Term operand : node.operands) {
    node.symbols |= operand->symbols;
    node.foldDepth = std::max(node.foldDepth, operand->foldDepth);
    node.hasOpenRead |= operand->hasOpenRead;
    node.mayBeInfinite |= node.kind == Kind::Choice && operand->mayBeInfinite;
  }
  if (node.kind == Kind::Fold) ++node.foldDepth;
  if (node.kind == Kind::Symbol) markSymbol(node);
  return Term(*terms.byHash.emplace(hash, &terms.nodes.emplace_back(std::move(node)))->second);
}

Term::Term(const Rational& number) {
  thread_local const Term zero = numberTerm(0), one = numberTerm(1);
  node_ = (number == 0 ? zero : number == 1 ? one : numberTerm(number)).node_;
}

bool Term::isTrue() const { return *this == truth(true); }
bool Term::isFalse() const { return *this == truth(false); }

std::optional<int64_t> Term::toInteger() const {
  return is(Kind::Number) ? node_->number.toInteger() : std::nullopt;
}

bool Term::contains(Term part) const {
  llvm::SmallPtrSet<const TermNode*, 16> seen;
  return containsPart(*this, part, seen);
}

bool Range::holds(const Range& other) const {
  return (!low || (other.low && *low <= *other.low)) && (!high || (other.high && *other.high <= *high));
}

Term symbol(std::string name, Sort sort, Range range, Terms index) {
  return intern({.kind = Kind::Symbol,
                 .sort = sort,
                 .operands = std::move(index),
                 .name = std::move(name),
                 .range = std::move(range)});
}

Term function(std::string name, Terms operands, Range range, Sort sort) {
  if (llvm::any_of(operands, [](Term operand) { return operand->mayBeInfinite; }))
    throw Unsupported{"it computes with an infinity"};
  return intern({.kind = Kind::Function,
                 .sort = sort,
                 .operands = std::move(operands),
                 .name = std::move(name),
                 .range = std::move(range)});
}

Term real(double number) {
  if (std::isnan(number)) throw Unsupported{"NaN is no real number"};
  if (std::isfinite(number)) return Rational::written(number);
  return intern({.kind = Kind::Infinity, .sort = Sort::Real, .number = number < 0 ? -1 : 1});
}

Term text(std::string_view string) {
  std::deque<std::string>& texts = table().texts;
  const auto position = llvm::find(texts, string) - texts.begin();
  if (position == std::ssize(texts)) texts.emplace_back(string);
  return position;
}

const std::string* textOf(Term number) {
  const int64_t position = number.toInteger().value_or(-1);
  return position >= 0 && position < std::ssize(table().texts) ? &table().texts[position] : nullptr;
}

Term withOperands(Term term, const Terms& operands) {
  if (operands == term->operands) return term;
  switch (term->kind) {
  case Kind::Symbol: return symbol(term->name, term->sort, term->range, operands);
  case Kind::Function:
    if (term->name == "exp") return exp(operands[0]);
    if (term->name == "log") return log(operands[0]);
    return function(term->name, operands, term->range, term->sort);
  case Kind::Sum: {
    Terms parts{term->number};
    for (const auto& [coefficient, operand] : llvm::zip(term->coefficients, operands))
      parts.push_back(coefficient * operand);
    return sumOf(parts);
  }
  case Kind::Product: return productOf(operands);
  case Kind::Quotient: return quotient(operands[0], operands[1]);
  case Kind::Inverse: return inverse(operands[0]);
  case Kind::Floor: return floor(operands[0]);
  case Kind::Wrap: return wrap(operands[0], term->range);
  case Kind::Choice: return choice(operands[0], operands[1], operands[2]);
  case Kind::Fold: return refolded(term, operands);
  case Kind::Not: return !operands[0];
  case Kind::And: return allOf(operands);
  case Kind::IsZero: return equal(operands[0], 0);
  case Kind::IsAtMostZero: return operands[0] <= 0;
  default: return term;
  }
}

Term replaced(Term term, Term from, Term to) {
  llvm::DenseMap<const TermNode*, Term> done{{from.node(), to}};
  return replaceIn(term, from, done);
}

} // namespace graft::symbolic
