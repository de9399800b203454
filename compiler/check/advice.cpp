// What the rest of a rule says about a name: its annotations elsewhere, the `example`, and the guards.
#include "compiler/check/generate/generator.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

void wishContents(Term contents, bool isList, Wish& wish) {
  const auto count = std::ssize(contents.items());
  wish.contents = contents;
  if (!isList)
    wish.shape = Shape(wish.shape ? wish.shape->size() : 0, 1);
  else if (!wish.shape || wish.shape->count() != count)
    wish.shape = Shape{count};
}

} // namespace

void Generator::advise(sema::VariableId variable, Wish& wish) {
  const Choices::Scope scope(choices);
  followLeads(variable, wish);
  for (const sema::Pattern* annotation : annotations_[variable]) {
    if (annotation->kind == sema::Pattern::Kind::Const)
      wish.constant = true;
    else
      wishTyped(*annotation, wish);
  }
  if (const sema::Hint* hint = hintFor(variable)) followHint(*hint, wish);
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

Term Generator::contentsOf(const sema::Hint& hint) {
  return attempt_.makeList(hint.contents->size(),
                           [&](size_t index) { return interpret::datumOf((*hint.contents)[index]); });
}

void Generator::followHint(const sema::Hint& hint, Wish& wish) {
  // An example's shapes serve for the other element types too.
  if (isKnown(hint.elementType) && !(isFloat(hint.elementType) && choices.chance(0.3)))
    wish.types = only(hint.elementType);
  if (hint.contents) {
    if (!hint.isList) wish.shape.reset();
    wishContents(contentsOf(hint), hint.isList, wish);
  }
  if (!hint.shape) return;
  wish.shape.emplace();
  for (const auto& dim : *hint.shape) {
    const auto* name = std::get_if<std::string>(&dim);
    // Each name gets a size that examples seldom use, by which the dims that follow from it are known later.
    constexpr int64_t sizes[] = {3, 5, 7, 9, 11};
    wish.shape->push_back(
        name ? exampleSizes_.try_emplace(*name, sizes[exampleSizes_.size() % std::size(sizes)]).first->second
             : std::get<int64_t>(dim));
  }
}

void Generator::followLeads(sema::VariableId variable, Wish& wish) {
  if (const auto type = suggestion(variable, Lead::Aspect::Type); type && isKnown(type->elementType()))
    wish.types = only(type->elementType());
  if (const auto rank = suggestion(variable, Lead::Aspect::Rank); rank && rank->isIntegral()) {
    wish.minRank = wish.maxRank = std::clamp<int64_t>(rank->integer(), 0, 6);
    if (wish.shape && wish.broadcast)
      wish.shape = (Shape(wish.minRank, 1) + *wish.shape).slice(wish.shape->rank());
    else if (wish.shape && wish.shape->rank() != wish.minRank)
      wish.shape.reset();
  }
  if (const auto shape = suggestion(variable, Lead::Aspect::Shape)) {
    wish.shape.emplace();
    for (const Term& dim : shape->items())
      wish.shape->push_back(dim.isIntegral() ? dim.integer() : 1);
  }
  if (const auto contents = suggestion(variable, Lead::Aspect::Contents)) {
    const bool isList = contents->is(Term::Kind::List);
    wishContents(isList ? *contents : listOf(std::span(&*contents, 1)), isList, wish);
  }
}

std::optional<Term> Generator::suggestion(sema::VariableId variable, Lead::Aspect aspect) {
  const Choices::Scope scope(choices);
  std::vector<std::pair<Lead::Relation, Term>> options;
  for (const Lead& lead : subject_.leads) {
    if (lead.variable != variable || lead.aspect != aspect) continue;
    const std::optional<Term> other = bindings_.evaluate(*lead.other, lead.frame);
    if (other && !other->isUnknown() && !other->isNone()) options.emplace_back(lead.relation, *other);
  }
  if (options.empty()) return std::nullopt;
  const auto [relation, other] = choices.pickFrom(options, {});
  if (choices.chance(relation == Lead::Relation::Bound ? 0.6 : 0.3)) return std::nullopt;
  switch (relation) {
  case Lead::Relation::Equal: return other;
  case Lead::Relation::Member:
    return other.items().empty() ? std::nullopt
                                 : std::optional(other.items()[choices.below(other.items().size())]);
  case Lead::Relation::Bound: break;
  }
  const int64_t step = choices.pick({0, 1, -1});
  if (!other.isIntegral()) return other.isNumber() ? std::optional(Term(other.real() + step)) : std::nullopt;
  return std::clamp(other.integer(), INT64_MIN + 1, INT64_MAX - 1) + step;
}

} // namespace graft::check
