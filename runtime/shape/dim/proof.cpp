// Proofs about dims. All come down to one question: can this expression be negative?
#include "runtime/shape/dim/expression.h"

#include <numeric>

namespace graft {
namespace shape {
namespace {

using enum Atom::Kind;

/// Bounds an expression from below, by putting simpler things in the place of its atoms.
class Prover {
public:
  bool isNonNegative(Dim dim) {
    const Interval range = rangeOf(dim);
    if (range.low >= 0) return true;
    if (range.high < 0 || dim.isUnknown() || steps_++ > maxSteps) return false;
    // Splitting into cases loses nothing, so it comes before any estimate.
    for (const Term& term : termsOf(dim))
      if (splitsIntoCases(term))
        return llvm::all_of(term.loneFactor()->operands,
                            [&](Dim operand) { return holdsWith(dim, term, operand); });
    return llvm::any_of(termsOf(dim), [&](const Term& term) { return holdsByEstimate(dim, term); });
  }

private:
  static constexpr int maxSteps = 64;

  static bool splitsIntoCases(const Term& term) {
    const Atom* atom = term.loneFactor();
    return atom && (atom->kind == (term.coefficient > 0 ? Min : Max) || atom->kind == Broadcast);
  }

  bool holdsWith(Dim dim, const Term& term, Dim standIn) {
    return isNonNegative(dim - poolOf(dim).dimOf(term) + standIn * term.coefficient);
  }

  bool holdsByEstimate(Dim dim, const Term& term) {
    const Atom* atom = term.loneFactor();
    if (!atom) return false;
    const bool isAdded = term.coefficient > 0;
    switch (atom->kind) {
    case Symbol: return !isAdded && holdsWith(dim, term, atom->bound);
    case Min:
    case Max: return llvm::any_of(atom->operands, [&](Dim operand) { return holdsWith(dim, term, operand); });
    case Mod: return !isAdded && atom->range.low >= 0 && holdsWith(dim, term, atom->operands[1] - 1);
    case FloorDiv: {
      // c*(x//c) lies between x-c+1 and x, and a multiple of c above -c is not negative.
      const Dim divisor = atom->operands[1], slack = divisor - 1;
      if (!divisor.isStatic())
        return !isAdded && atom->range.low >= 0 && holdsWith(dim, term, atom->operands[0]);
      const Dim estimate = isAdded ? atom->operands[0] - slack : atom->operands[0];
      return isNonNegative((dim - poolOf(dim).dimOf(term)) * divisor + estimate * term.coefficient + slack);
    }
    case Broadcast:
    case IfZero: break;
    }
    return false;
  }

  int steps_ = 0;
};

/// Whether the offset is out of step with the terms, as in 2*n+1.
bool missesZero(Dim dim) {
  int64_t step = 0;
  for (const Term& term : termsOf(dim))
    step = std::gcd(step, term.coefficient);
  return step > 1 && dim.offset() % step != 0;
}

Truth compareSums(Dim a, Dim b) {
  const Truth below = proveLessEqual(a, b);
  if (below == Truth::False) return below;
  const Truth above = proveLessEqual(b, a);
  if (above == Truth::False || (above == Truth::True && below == Truth::True)) return above;
  return missesZero(a - b) ? Truth::False : Truth::Unknown;
}

bool isPositive(const Atom& atom, uint64_t positiveSymbols) {
  const auto positive = [&](Dim operand) { return shape::isPositive(operand, positiveSymbols); };
  if (atom.range.low >= 1 || (atom.bit & positiveSymbols) != 0) return true;
  if (atom.kind == Min || atom.kind == Broadcast) return llvm::all_of(atom.operands, positive);
  if (atom.kind == Max) return llvm::any_of(atom.operands, positive);
  return atom.kind == IfZero && positive(atom.operands[0]);
}

} // namespace

bool isNonNegative(Dim dim) {
  if (dim.lowerBound() >= 0) return true;
  if (dim.isStatic() || dim.isUnknown()) return false;
  return remembered(poolOf(dim).provenNonNegative, {dim.sum(), dim.offset()},
                    [&] { return Prover().isNonNegative(dim); });
}

bool isPositive(Dim dim, uint64_t positiveSymbols) {
  if (dim.isStatic()) return dim.value() > 0;
  if (const Atom* atom = symbolOf(dim); atom && isPositive(*atom, positiveSymbols)) return true;
  Dim least = dim - 1;
  for (const Term& term : termsOf(dim)) {
    const auto positive = [&](const Atom* atom) { return isPositive(*atom, positiveSymbols); };
    if (term.coefficient > 0 && llvm::all_of(term.factors(), positive))
      least = least - poolOf(dim).dimOf(term) + term.coefficient;
  }
  return isNonNegative(least) || isNonNegative(dim - 1);
}

uint64_t symbolsPositiveWith(Dim dim) {
  const auto terms = termsOf(dim);
  const auto mayBeNegative = [](const Atom* atom) { return atom->range.low < 0; };
  if (terms.size() != 1 || dim.offset() != 0 || llvm::any_of(terms[0].factors(), mayBeNegative)) return 0;
  uint64_t symbols = 0;
  for (const Atom* atom : terms[0].factors()) {
    symbols |= poolOf(dim).bitOf(*atom);
    if (atom->kind == Broadcast || atom->kind == Min)
      for (const Dim operand : atom->operands)
        symbols |= symbolsPositiveWith(operand);
  }
  return symbols;
}

} // namespace shape

using namespace shape;

Truth proveLessEqual(Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown()) return Truth::Unknown;
  if (a.sum() == b.sum()) return a.offset() <= b.offset() ? Truth::True : Truth::False;
  const Interval left = rangeOf(a), right = rangeOf(b);
  if (left.high <= right.low) return Truth::True;
  if (left.low > right.high) return Truth::False;
  const Dim room = b - a;
  if (isNonNegative(room)) return Truth::True;
  return isNonNegative(-1 - room) ? Truth::False : Truth::Unknown;
}

Truth proveLess(Dim a, Dim b) {
  const Truth opposite = proveLessEqual(b, a);
  return opposite == Truth::Unknown ? opposite : opposite == Truth::True ? Truth::False : Truth::True;
}

Truth proveEqual(Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown()) return Truth::Unknown;
  if (a.sum() == b.sum()) return a.offset() == b.offset() ? Truth::True : Truth::False;
  return remembered(poolOf(a, b).provenEqual, {a.sum(), a.offset(), b.sum(), b.offset()},
                    [&] { return compareSums(a, b); });
}

Truth proveEqual(Dims a, Dims b) {
  if (a.size() != b.size()) return Truth::False;
  Truth all = Truth::True;
  for (size_t i = 0; i < a.size() && all != Truth::False; ++i)
    if (const Truth one = proveEqual(a[i], b[i]); one != Truth::True) all = one;
  return all;
}

Truth proveBroadcastsInto(Dims shape, Dims target) {
  if (shape.size() > target.size()) return Truth::False;
  target = target.last(shape.size());
  Truth all = Truth::True;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    const Truth equal = proveEqual(shape[i], target[i]);
    if (equal == Truth::True) continue;
    if (equal == Truth::False && proveEqual(shape[i], 1) == Truth::False) return Truth::False;
    // The target may itself be the result of broadcasting this dim.
    const Atom* joined = atomOf(target[i]);
    const bool isPart = joined && joined->kind == Broadcast && target[i].offset() == 0 &&
                        llvm::is_contained(joined->operands, shape[i]);
    if (!isPart) all = Truth::Unknown;
  }
  return all;
}

} // namespace graft
