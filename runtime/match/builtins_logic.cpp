// Comparisons and three-valued logic.
#include "runtime/match/attempt.h"

namespace graft::match::builtin {
namespace {

constexpr Datum unknown = Datum::unknown();

Datum opposite(Datum truth) { return truth.isIntegral() ? Datum(truth.isFalse()) : unknown; }

/// Exact for every int64 and every double.
long double widened(Datum number) {
  return number.isIntegral() ? static_cast<long double>(number.integer()) : number.real();
}

Datum isBelow(Datum a, Datum b, bool orEqual) {
  if (a.isNumber() && b.isNumber()) return orEqual ? widened(a) <= widened(b) : widened(a) < widened(b);
  if (a.dim().isUnknown() || b.dim().isUnknown()) return unknown;
  const Truth truth = orEqual ? proveLessEqual(a.dim(), b.dim()) : proveLess(a.dim(), b.dim());
  return truth == Truth::Unknown ? unknown : Datum(truth == Truth::True);
}

/// `decisive` if the truth of one item is that, the opposite if all are known not to be, and else unknown.
template <class TruthOf>
Datum decide(Datum list, bool decisive, TruthOf truthOf) {
  if (!list.is(Datum::Kind::List)) return unknown;
  Datum result = !decisive;
  for (Datum item : list.items()) {
    const Datum truth = truthOf(item);
    if (!truth.isIntegral())
      result = unknown;
    else if (truth.isTrue() == decisive)
      return decisive;
  }
  return result;
}

Datum decide(Datum list, bool decisive) {
  return decide(list, decisive, [](Datum truth) { return truth; });
}

} // namespace

Datum equal(Match& /*match*/, Datums operands) { return areEqual(operands[0], operands[1]); }
Datum notEqual(Match& /*match*/, Datums operands) { return opposite(areEqual(operands[0], operands[1])); }
Datum less(Match& /*match*/, Datums operands) { return isBelow(operands[0], operands[1], false); }
Datum lessEqual(Match& /*match*/, Datums operands) { return isBelow(operands[0], operands[1], true); }
Datum greater(Match& /*match*/, Datums operands) { return isBelow(operands[1], operands[0], false); }
Datum greaterEqual(Match& /*match*/, Datums operands) { return isBelow(operands[1], operands[0], true); }

Datum isIn(Match& /*match*/, Datums operands) {
  return decide(operands[1], true, [&](Datum item) { return areEqual(operands[0], item); });
}

Datum negation(Match& /*match*/, Datums operands) { return opposite(operands[0]); }
Datum all(Match& /*match*/, Datums operands) { return decide(operands[0], false); }
Datum any(Match& /*match*/, Datums operands) { return decide(operands[0], true); }

Datum proven(Match& match, Datums operands) {
  if (operands[0].isUnknown() && Attempt::of(match).hidesAttributes) return unknown;
  return operands[0].isTrue();
}

Datum isNone(Match& /*match*/, Datums operands) {
  return operands[0].isUnknown() ? unknown : Datum(operands[0].isNone());
}

Datum required(Match& /*match*/, Datums operands) { return operands[0].isNone() ? unknown : operands[0]; }

Datum both(Datum first, Later second) {
  if (first.isFalse()) return false;
  const Datum pair[] = {first, second()};
  return decide(Datum(std::span<const Datum>(pair)), false);
}

Datum either(Datum first, Later second) {
  if (first.isTrue()) return true;
  const Datum pair[] = {first, second()};
  return decide(Datum(std::span<const Datum>(pair)), true);
}

Datum orElse(Datum first, Later second) { return first.isNone() ? second() : first; }

Datum choose(Datum condition, Later ifTrue, Later ifFalse) {
  if (!condition.isIntegral()) return unknown;
  return condition.isTrue() ? ifTrue() : ifFalse();
}

} // namespace graft::match::builtin
