#include "test/property/shape/evaluate.h"

#include "runtime/shape/dim/expression.h"

namespace graft::test {
namespace {

using shape::Atom;

int64_t floorRemainder(int64_t a, int64_t b) { return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b; }

std::optional<int64_t> apply(Atom::Kind kind, int64_t a, int64_t b) {
  if (a == INT64_MIN && b == -1) return std::nullopt;
  switch (kind) {
  case Atom::Kind::FloorDiv: return b == 0 ? std::nullopt : std::optional(floorQuotient(a, b));
  case Atom::Kind::Mod: return b == 0 ? std::nullopt : std::optional(floorRemainder(a, b));
  case Atom::Kind::Min: return std::min(a, b);
  case Atom::Kind::Max: return std::max(a, b);
  case Atom::Kind::Broadcast: return std::max(a, b) * std::min({a, b, int64_t{1}});
  case Atom::Kind::IfZero: return a == 0 ? b : a;
  case Atom::Kind::Symbol: break;
  }
  return std::nullopt;
}

std::optional<int64_t> evaluate(const Atom& atom, const Sizes& sizes) {
  if (atom.kind == Atom::Kind::Symbol) {
    const auto found = sizes.find(atom.name);
    return found == sizes.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<int64_t> result = test::evaluate(atom.operands[0], sizes);
  for (const Dim operand : atom.operands.subspan(1)) {
    const std::optional<int64_t> next = test::evaluate(operand, sizes);
    result = result && next ? apply(atom.kind, *result, *next) : std::nullopt;
  }
  return result;
}

} // namespace

int64_t floorQuotient(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

std::optional<int64_t> evaluate(Dim dim, const Sizes& sizes) {
  if (dim.isUnknown()) return std::nullopt;
  int64_t total = dim.offset();
  for (const shape::Term& term : shape::termsOf(dim)) {
    int64_t product = term.coefficient;
    for (const Atom* atom : term.factors()) {
      const std::optional<int64_t> factor = evaluate(*atom, sizes);
      if (!factor || __builtin_mul_overflow(product, *factor, &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(total, product, &total)) return std::nullopt;
  }
  return total;
}

} // namespace graft::test
