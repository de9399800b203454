// The operations whose result is one of their operands, and substitution.
#include "runtime/shape/dim/expression.h"

namespace graft {
namespace shape {
namespace {

using enum Atom::Kind;

/// Each pair of operands is compared, and a choice among more proves nothing of use.
constexpr size_t maxOperands = 8;

/// Adds the operands that `dim` chooses among, or `dim` itself.
void flatten(Atom::Kind kind, Dim dim, DimVector& operands) {
  const Atom* atom = atomOf(dim);
  if (!atom || atom->kind != kind || (kind == Broadcast && dim.offset() != 0)) return operands.push_back(dim);
  for (const Dim operand : atom->operands)
    operands.push_back(operand + dim.offset());
}

/// The operands of `a` and `b` in a fixed order, less each one that another `overrules`.
DimVector contenders(Atom::Kind kind, Dim a, Dim b, FunctionRef<bool(Dim winner, Dim loser)> overrules) {
  DimVector all, kept;
  flatten(kind, a, all);
  flatten(kind, b, all);
  std::sort(all.begin(), all.end(), isWrittenBefore);
  for (const Dim dim : all) {
    if (llvm::any_of(kept, [&](Dim other) { return other == dim || overrules(other, dim); })) continue;
    llvm::erase_if(kept, [&](Dim other) { return overrules(dim, other); });
    kept.push_back(dim);
  }
  return kept;
}

Dim extreme(Atom::Kind kind, Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  const auto overrules = [&](Dim winner, Dim loser) {
    return (kind == Min ? proveLessEqual(winner, loser) : proveLessEqual(loser, winner)) == Truth::True;
  };
  if (overrules(a, b)) return a;
  if (overrules(b, a)) return b;
  DimVector operands = contenders(kind, a, b, overrules);
  if (operands.size() == 1) return operands[0];
  if (operands.size() > maxOperands) return Dim::unknown();

  // With the first operand's offset outside, min(s+1,65) and min(s,64)+1 are written alike.
  const int64_t offset = operands[0].offset();
  const auto pick = [&](int64_t x, int64_t y) { return kind == Min ? std::min(x, y) : std::max(x, y); };
  Interval range = kind == Min ? Interval{highest, highest} : Interval{lowest, lowest};
  for (Dim& operand : operands) {
    operand = operand - offset;
    if (operand.isUnknown()) return operand;
    range = {pick(range.low, operand.lowerBound()), pick(range.high, operand.upperBound())};
  }
  return poolOf(a, b).operation(kind, operands, range) + offset;
}

/// Whether `other` is 1 whenever `dim` is. The two then broadcast to `dim`.
bool isOneWith(Dim dim, Dim other) {
  if (proveEqual(dim, other) == Truth::True || proveEqual(dim, 1) == Truth::False) return true;
  if (const Atom* atom = atomOf(dim)) {
    const auto makeOne = [&](const Atom& candidate) {
      return &candidate == atom ? std::optional(1 - Dim(dim.offset())) : std::nullopt;
    };
    if (substitute(other, makeOne) == 1) return true;
  }
  const Atom* choice = atomOf(other);
  if (!choice) return false;
  if (choice->kind == IfZero) return other.offset() == 0 && isOneWith(dim, choice->operands[0]);
  return choice->kind == Min && choice->operands.size() == 2 && choice->operands[0] + other.offset() == dim &&
         (choice->operands[1] + other.offset()).lowerBound() >= 1;
}

Dim apply(Atom::Kind kind, Dim a, Dim b) {
  switch (kind) {
  case FloorDiv: return floorDiv(a, b);
  case Mod: return floorMod(a, b);
  case Min: return minOf(a, b);
  case Max: return maxOf(a, b);
  case Broadcast: return broadcastOf(a, b);
  case IfZero: return ifZero(a, b);
  case Symbol: break;
  }
  return Dim::unknown();
}

} // namespace

Dim ifZero(Dim dim, Dim otherwise) {
  if (dim == 0) return otherwise;
  if (dim == otherwise || otherwise == 0 || proveEqual(dim, 0) == Truth::False) return dim;
  if (dim.isUnknown() || otherwise.isUnknown()) return Dim::unknown();
  const int64_t low = isNonNegative(dim) ? 1 : dim.lowerBound();
  const Interval range{std::min(low, otherwise.lowerBound()),
                       std::max(dim.upperBound(), otherwise.upperBound())};
  return poolOf(dim).operation(IfZero, {{dim, otherwise}}, range);
}

Dim substitute(Dim dim, FunctionRef<std::optional<Dim>(const Atom&)> replacement) {
  if (dim.isUnknown()) return dim;
  const auto rebuild = [&](const Atom& atom) {
    if (const std::optional<Dim> replaced = replacement(atom)) return *replaced;
    if (atom.kind == Symbol) return poolOf(dim).dimOf(atom);
    Dim result = substitute(atom.operands[0], replacement);
    for (const Dim operand : atom.operands.subspan(1))
      result = apply(atom.kind, result, substitute(operand, replacement));
    return result;
  };
  Dim total = dim.offset();
  for (const Term& term : termsOf(dim)) {
    Dim product = term.coefficient;
    for (const Atom* atom : term.factors())
      product = product * rebuild(*atom);
    total = total + product;
  }
  return total;
}

bool mentions(Dim dim, const Atom& symbol) {
  for (const Term& term : termsOf(dim))
    for (const Atom* atom : term.factors())
      if (atom == &symbol ||
          llvm::any_of(atom->operands, [&](Dim operand) { return mentions(operand, symbol); }))
        return true;
  return false;
}

} // namespace shape

using namespace shape;

Dim minOf(Dim a, Dim b) { return extreme(Min, a, b); }
Dim maxOf(Dim a, Dim b) { return extreme(Max, a, b); }

Dim broadcastOf(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.isStatic() || b.isStatic()) return a.isStatic() ? a : b;
  if (a.isUnknown() || b.isUnknown()) {
    const Dim other = a.isUnknown() ? b : a;
    return proveEqual(other, 1) == Truth::False ? other : Dim::unknown();
  }
  const DimVector operands = contenders(Broadcast, a, b, [](Dim x, Dim y) { return isOneWith(x, y); });
  if (operands.size() == 1) return operands[0];
  if (operands.size() > maxOperands) return Dim::unknown();
  Interval range{1, 1};
  for (const Dim operand : operands)
    range = {operand.lowerBound() < 1 ? 0 : range.low, std::max(range.high, operand.upperBound())};
  return poolOf(a).operation(Broadcast, operands, range);
}

} // namespace graft
