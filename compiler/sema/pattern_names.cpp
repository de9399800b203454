#include "compiler/sema/pattern_names.h"

#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

namespace graft::sema {
namespace {

using enum Type::Kind;

size_t listDepth(const Type& type) {
  return type.is(List) ? 1 + listDepth(type.element().withoutOptional()) : 0;
}

} // namespace

void PatternNames::Bound::merge(const Bound& other) {
  std::erase_if(always, [&](VariableId variable) { return !other.always.contains(variable); });
  sometimes.insert(other.sometimes.begin(), other.sometimes.end());
}

VariableId PatternNames::add(std::string_view name, Type type, Span span, size_t depth,
                             std::optional<VariableId> list) {
  const VariableId variable = body_.declare(name, std::move(type), Variable::Role::Matched, span);
  states_[variable].depth = depth;
  if (depth > 0) repetitions_[depth - 1].elements.emplace_back(variable, list);
  return variable;
}

VariableId PatternNames::declare(std::string_view name, Type type, Span span) {
  const VariableId variable = add(name, std::move(type), span, repetitions_.size(), std::nullopt);
  markBound(variable);
  return variable;
}

VariableId PatternNames::current(VariableId variable) const {
  while (const std::optional<VariableId> next = states_.at(variable).successor)
    variable = *next;
  return variable;
}

VariableId PatternNames::rebind(VariableId variable, const Type& type, Span span) {
  variable = current(variable);
  while (states_[variable].depth < repetitions_.size() &&
         listDepth(body_.variables[variable].type) > listDepth(type)) {
    const Variable list = body_.variables[variable];
    const VariableId element = add(list.name, list.type.element().withoutOptional(), list.span,
                                   states_[variable].depth + 1, variable);
    states_[variable].successor = element;
    variable = element;
  }
  widen(variable, type, span);
  markBound(variable);
  return variable;
}

void PatternNames::widen(VariableId id, const Type& type, Span span) {
  Variable& variable = body_.variables[id];
  const std::optional<Type> common = commonType(variable.type, type);
  const bool mixesDimAndFloat =
      common && mentions(*common, Float) && (mentions(type, Dim) || mentions(variable.type, Dim));
  if (common && !mentions(*common, Operand) && !mixesDimAndFloat)
    variable.type = *common;
  else
    body_
        .error(span, concat(quote(variable.name), " is ", describe(variable.type), ", but here it would be ",
                            describe(type)))
        .note(variable.span, "it is first bound here");
}

void PatternNames::markBound(VariableId variable) {
  bound.always.insert(variable);
  // Binding a name twice says that two things are equal, which is a use.
  if (!bound.sometimes.insert(variable).second) body_.facts[variable].used = true;
}

void PatternNames::settle(VariableId variable, bool alwaysBound) {
  Type& type = body_.variables[variable].type;
  if ((!alwaysBound || mayBeNone_.contains(variable)) && !type.is(Rest)) type = Type::optionalOf(type);
}

void PatternNames::beginRepetition() { repetitions_.push_back({bound.always}); }

void PatternNames::share(VariableId variable) {
  const auto isNew = [&](const auto& entry) { return entry.first == variable && !entry.second; };
  if (std::erase_if(repetitions_.back().elements, isNew) != 0) --states_[variable].depth;
}

std::vector<Capture> PatternNames::endRepetition(bool mayBeEmpty) {
  const Repetition repetition = std::move(repetitions_.back());
  repetitions_.pop_back();
  const std::set<VariableId> alwaysInside = bound.always;
  if (mayBeEmpty) bound.always = repetition.alwaysBefore;

  std::vector<Capture> captures;
  for (const auto& [element, earlier] : repetition.elements) {
    settle(element, alwaysInside.contains(element));
    const Variable written = body_.variables[element];
    if (earlier) states_[*earlier].successor.reset();
    const Type type = Type::listOf(written.type);
    const VariableId list =
        earlier ? rebind(*earlier, type, written.span) : declare(written.name, type, written.span);
    body_.facts[list].integral |= body_.facts[element].integral;
    body_.facts[list].result |= body_.facts[element].result;
    states_[element].successor = list;
    captures.push_back({element, list});
  }
  return captures;
}

void PatternNames::finish(const std::set<VariableId>& always) {
  for (const auto& [variable, state] : states_)
    if (state.depth == 0) settle(variable, always.contains(variable));
}

} // namespace graft::sema
