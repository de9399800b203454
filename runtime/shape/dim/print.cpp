// Dims as Python expressions.
#include "runtime/shape/dim/expression.h"
#include "runtime/support/text.h"

namespace graft {
namespace shape {
namespace {

using enum Atom::Kind;

std::string show(Dim dim);
std::string showList(Dims dims) { return join(dims, ",", show); }
std::string parenthesize(const std::string& text) { return concat("(", text, ")"); }

bool needsNoParentheses(const Atom& atom) {
  return atom.kind == Min || atom.kind == Max || (atom.kind == Symbol && isIdentifier(atom.name));
}

std::string showOperand(Dim dim) {
  const Atom* atom = dim.offset() == 0 ? atomOf(dim) : nullptr;
  const bool isTight = atom ? needsNoParentheses(*atom) : dim.isStatic() && dim.value() >= 0;
  return isTight ? show(dim) : parenthesize(show(dim));
}

std::string show(const Atom& atom) {
  switch (atom.kind) {
  case Symbol: return std::string(atom.name);
  case FloorDiv: return concat(showOperand(atom.operands[0]), "//", showOperand(atom.operands[1]));
  case Mod: return concat(showOperand(atom.operands[0]), "%", showOperand(atom.operands[1]));
  case Min: return concat("min(", showList(atom.operands), ")");
  case Max: return concat("max(", showList(atom.operands), ")");
  case IfZero: return concat(showOperand(atom.operands[0]), " or ", showOperand(atom.operands[1]));
  case Broadcast: break;
  }
  // 0 and 1 broadcast to 0, which is not the larger.
  const std::string list = showList(atom.operands);
  return atom.range.low >= 1 ? concat("max(", list, ")") : concat("max(", list, ")*min(", list, ",1)");
}

/// Without its sign. Only a term that is added may begin with a bare quotient, since -h//2 is (-h)//2.
std::string show(const Term& term) {
  const Atom* lone = term.coefficient == 1 ? term.loneFactor() : nullptr;
  if (lone && lone->kind != Symbol && lone->kind != IfZero) return show(*lone);
  const std::string factors = join(term.factors(), "*", [](const Atom* atom) {
    return needsNoParentheses(*atom) ? show(*atom) : parenthesize(show(*atom));
  });
  const int64_t magnitude = std::abs(term.coefficient);
  return magnitude == 1 ? factors : concat(magnitude, "*", factors);
}

/// "x%c", if that is what `dim` is.
std::optional<std::string> showRemainder(Dim dim) {
  for (const Term& term : termsOf(dim)) {
    const Atom* atom = term.loneFactor();
    if (atom && atom->kind == FloorDiv && atom->operands[1] == -term.coefficient &&
        dim - poolOf(dim).dimOf(term) == atom->operands[0])
      return concat(showOperand(atom->operands[0]), "%", -term.coefficient);
  }
  return std::nullopt;
}

std::string show(Dim dim) {
  if (dim.isUnknown()) return "?";
  if (dim.isStatic()) return concat(dim.value());
  if (const Atom* atom = atomOf(dim); atom && dim.offset() == 0) return show(*atom);
  if (std::optional<std::string> remainder = showRemainder(dim)) return *std::move(remainder);

  // By their text, so that the order in which symbols were made does not show.
  std::vector<std::string> added, subtracted;
  for (const Term& term : termsOf(dim))
    (term.coefficient > 0 ? added : subtracted).push_back(show(term));
  std::ranges::sort(added);
  std::ranges::sort(subtracted);
  const bool offsetLeads = added.empty() && dim.offset() > 0;
  std::string text = offsetLeads ? concat(dim.offset()) : join(added, "+");
  for (const std::string& term : subtracted)
    text += "-" + term;
  if (!offsetLeads && dim.offset() != 0) text += concat(dim.offset() > 0 ? "+" : "", dim.offset());
  return text;
}

} // namespace

std::string DimPool::distinctName(Dim dim) {
  std::string name = show(dim);
  if (symbolOf(dim)) return name;
  while (hasSymbol(name) || distinctNames_.try_emplace(name, dim).first->second != dim)
    name = parenthesize(name);
  return name;
}

} // namespace shape

std::string Dim::str() const { return shape::show(*this); }
std::string toString(Dims dims) { return concat("[", shape::showList(dims), "]"); }

} // namespace graft
