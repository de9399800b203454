// What the rest of a rule says about a name: its annotations elsewhere, the `example`, and the guards.
#include "compiler/check/generate/generator.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

void constrainContents(Binding contents, bool isList, Constraint& constraint) {
  const auto count = std::ssize(contents.items());
  constraint.contents = contents;
  if (!isList)
    constraint.shape = Shape(constraint.shape ? constraint.shape->size() : 0, 1);
  else if (!constraint.shape || constraint.shape->count() != count)
    constraint.shape = Shape{count};
}

} // namespace

void Generator::advise(sema::VariableId variable, Constraint& constraint) {
  const Choices::Scope scope(choices);
  followLeads(variable, constraint);
  for (const sema::Pattern* annotation : annotations_[variable]) {
    if (annotation->kind == sema::Pattern::Kind::Const)
      constraint.constant = true;
    else
      constrainType(*annotation, constraint);
  }
  if (const sema::Hint* hint = hintFor(variable)) followHint(*hint, constraint);
}

size_t Generator::hintCount(sema::VariableId variable) const {
  if (!subject_.rule.variables[variable].type.isListOf(sema::Type::Kind::Value)) {
    const auto hint =
        llvm::find_if(example_, [&](const sema::Hint& hint) { return hint.variable == variable; });
    return hint != example_.end() && hint->contents ? hint->contents->size() : 0;
  }
  return llvm::count_if(example_, [&](const sema::Hint& hint) { return hint.variable == variable; });
}

const sema::Hint* Generator::hintFor(sema::VariableId variable, size_t element) {
  if (example_.empty() || choices.chance(0.03)) return nullptr;
  if (const auto list = elementOf_.find(variable); list != elementOf_.end()) {
    if (!subject_.rule.variables[variable].type.is(sema::Type::Kind::Value)) return nullptr;
    std::tie(variable, element) = list->second;
  }
  for (const sema::Hint& hint : example_)
    if (hint.variable == variable && element-- == 0) return &hint;
  return nullptr;
}

Binding Generator::contentsOf(const sema::Hint& hint) {
  return attempt_.makeList(hint.contents->size(),
                           [&](size_t index) { return interpret::datumOf((*hint.contents)[index]); });
}

void Generator::followHint(const sema::Hint& hint, Constraint& constraint) {
  // An example's shapes serve for the other element types too.
  if (isKnown(hint.elementType) && !(isFloat(hint.elementType) && choices.chance(0.3)))
    constraint.types = only(hint.elementType);
  if (hint.contents) {
    if (!hint.isList) constraint.shape.reset();
    constrainContents(contentsOf(hint), hint.isList, constraint);
  }
  if (!hint.shape) return;
  constraint.shape.emplace();
  for (const auto& dim : *hint.shape) {
    const auto* name = std::get_if<std::string>(&dim);
    // Each name gets a size that examples seldom use, by which the dims that follow from it are known later.
    constexpr int64_t sizes[] = {3, 5, 7, 9, 11};
    constraint.shape->push_back(
        name ? exampleSizes_.try_emplace(*name, sizes[exampleSizes_.size() % std::size(sizes)]).first->second
             : std::get<int64_t>(dim));
  }
}

void Generator::followLeads(sema::VariableId variable, Constraint& constraint) {
  if (const auto type = suggestion(variable, Hint::Aspect::Type); type && isKnown(type->elementType()))
    constraint.types = only(type->elementType());
  if (const auto rank = suggestion(variable, Hint::Aspect::Rank); rank && rank->isIntegral()) {
    constraint.minRank = constraint.maxRank = std::clamp<int64_t>(rank->integer(), 0, 6);
    if (constraint.shape && constraint.broadcast)
      constraint.shape = (Shape(constraint.minRank, 1) + *constraint.shape).slice(constraint.shape->rank());
    else if (constraint.shape && constraint.shape->rank() != constraint.minRank)
      constraint.shape.reset();
  }
  if (const auto shape = suggestion(variable, Hint::Aspect::Shape)) {
    constraint.shape.emplace();
    for (const Binding& dim : shape->items())
      constraint.shape->push_back(dim.isIntegral() ? dim.integer() : 1);
  }
  if (const auto contents = suggestion(variable, Hint::Aspect::Contents)) {
    const bool isList = contents->is(Binding::Kind::List);
    constrainContents(isList ? *contents : listOf(std::span(&*contents, 1)), isList, constraint);
  }
}

std::optional<Binding> Generator::suggestion(sema::VariableId variable, Hint::Aspect aspect) {
  const Choices::Scope scope(choices);
  std::vector<std::pair<Hint::Relation, Binding>> options;
  for (const Hint& hint : subject_.hints) {
    if (hint.variable != variable || hint.aspect != aspect) continue;
    const std::optional<Binding> other = bindings_.evaluate(*hint.other, hint.frame);
    if (other && !other->isUnknown() && !other->isNone()) options.emplace_back(hint.relation, *other);
  }
  if (options.empty()) return std::nullopt;
  const auto [relation, other] = choices.pickFrom(options, {});
  if (choices.chance(relation == Hint::Relation::Bound ? 0.6 : 0.3)) return std::nullopt;
  switch (relation) {
  case Hint::Relation::Equal: return other;
  case Hint::Relation::Member:
    return other.items().empty() ? std::nullopt
                                 : std::optional(other.items()[choices.below(other.items().size())]);
  case Hint::Relation::Bound: break;
  }
  const int64_t step = choices.pick({0, 1, -1});
  if (!other.isIntegral())
    return other.isNumber() ? std::optional(Binding(other.real() + step)) : std::nullopt;
  return std::clamp(other.integer(), INT64_MIN + 1, INT64_MAX - 1) + step;
}

} // namespace graft::check
