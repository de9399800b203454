// Fits attributes, dims and the elements of lists to their patterns.
#include "compiler/check/generate/generator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace graft::check {
namespace {

using sema::Pattern;
using Kind = Pattern::Kind;

} // namespace

Binding Generator::conform(const Pattern& pattern, Binding proposal) {
  if (hasFailed_) return proposal;
  switch (pattern.kind) {
  case Kind::Wildcard:
  case Kind::Graph: return proposal;
  case Kind::Bind: return conformName(pattern.variable, proposal);
  case Kind::Literal: return interpret::datumOf(pattern.literal);
  case Kind::List: return conformList(pattern, proposal);
  case Kind::Alternatives: return conform(*branches_.lookup_or(&pattern, pattern.children[0]), proposal);
  default: break;
  }
  const Binding result = pattern.children.empty() ? proposal : conform(*pattern.children[0], proposal);
  if (pattern.kind == Kind::As) bind(pattern.variable, result);
  if (pattern.kind == Kind::Guarded) judge(*pattern.guard);
  return result;
}

Binding Generator::conformName(sema::VariableId variable, Binding proposal) {
  if (bindings_.variables[variable].isUnbound() && !isObserving_) {
    const Choices::Scope scope(choices);
    if (const sema::Hint* hint = hintFor(variable); hint && hint->contents) {
      const Binding contents = contentsOf(*hint);
      proposal = hint->isList ? contents : contents[0];
    } else {
      proposal = suggestion(variable, Hint::Aspect::Itself).value_or(proposal);
    }
  }
  bind(variable, proposal);
  return bindings_.variables[variable];
}

std::vector<size_t> Generator::shareOut(const Pattern& list, size_t total) {
  const Choices::Scope scope(choices);
  std::vector<size_t> counts;
  std::vector<size_t> open;
  for (const Pattern* child : list.children) {
    const std::optional<size_t> known = isRepeated(child) ? knownCount(*child) : 1;
    if (!known) open.push_back(counts.size());
    total -= std::min(total, counts.emplace_back(known.value_or(0)));
  }
  for (; total > 0 && !open.empty(); --total)
    ++counts[choices.pickFrom<size_t>(open, 0)];
  return counts;
}

Binding Generator::conformList(const Pattern& pattern, Binding proposal) {
  const Choices::Scope scope(choices);
  const std::span<const Binding> proposed = proposal.items();
  std::vector<Binding> items;
  const auto proposedAt = [&](size_t index) {
    return proposed.empty() ? Binding(1) : proposed[index % proposed.size()];
  };

  const std::vector<size_t> counts = shareOut(pattern, proposed.size());
  for (const auto& [child, count] : llvm::zip_equal(pattern.children, counts)) {
    if (child->kind == Kind::Run) {
      const Binding run =
          attempt_.makeList(count, [&](size_t index) { return proposedAt(items.size() + index); });
      llvm::append_range(items, conform(*child->children[0], run).items());
    } else if (child->kind == Kind::Each) {
      const Pattern& each = *child->children[0];
      repeat(each, child->captures, count,
             [&](size_t) { items.push_back(conform(each, proposedAt(items.size()))); });
    } else {
      items.push_back(conform(*child, proposedAt(items.size())));
    }
  }
  return listOf(items);
}

void Generator::observe(const Pattern& pattern, Binding actual) {
  const llvm::SaveAndRestore observing(isObserving_, true);
  Value* const value = actual.value();
  const auto fits = [&](const Pattern& part, Binding term) {
    return match::areSame(conform(part, term), term);
  };
  if (pattern.kind != Kind::Typed) {
    if (!fits(pattern, actual)) fail({&value, 1});
    return;
  }
  if (pattern.children[0]->kind == Kind::Bind) bind(pattern.children[0]->variable, actual);
  if (!fits(*pattern.children[1], typeOf(value)) ||
      (pattern.children.size() > 2 && !fits(*pattern.children[2], listOf(shapeOf(value))))) {
    current_ = pattern.span;
    fail({&value, 1});
  }
}

void Generator::constrainType(const Pattern& typed, Constraint& constraint) {
  const Choices::Scope scope(choices);
  // The names are bound for good only once the value is there.
  const llvm::SaveAndRestore variables(bindings_.variables);
  const ElementType type = conform(*typed.children[1], sampler.type(constraint.types)).elementType();
  if (isKnown(type)) constraint.types = only(type);
  if (typed.children.size() < 3) return;

  const Pattern& dims = *typed.children[2];
  Shape shape = sampler.shape(constraint);
  if (const std::optional<size_t> rank = lengthOf(dims)) {
    const auto wanted = static_cast<int64_t>(*rank);
    const Shape missing = constraint.broadcast ? Shape(std::max<int64_t>(wanted - shape.rank(), 0), 1)
                                               : sampler.shapeOfRank(wanted - shape.rank());
    shape = missing + shape.slice(std::max<int64_t>(shape.rank() - wanted, 0));
  }
  constraint.shape.emplace();
  for (const Binding& dim : conform(dims, listOf(shape)).items())
    constraint.shape->push_back(dim.isIntegral() ? dim.integer() : 1);
}

std::optional<size_t> Generator::lengthOf(const Pattern& pattern) const {
  if (pattern.kind == Kind::Alternatives)
    return lengthOf(*branches_.lookup_or(&pattern, pattern.children[0]));
  if (pattern.kind == Kind::Bind) {
    const Binding bound = bindings_.variables[pattern.variable];
    return bound.is(Binding::Kind::List) ? std::optional(bound.items().size()) : std::nullopt;
  }
  if (pattern.kind != Kind::List)
    return pattern.children.empty() ? std::nullopt : lengthOf(*pattern.children[0]);
  size_t length = 0;
  for (const Pattern* child : pattern.children) {
    const std::optional<size_t> count = isRepeated(child) ? knownCount(*child) : 1;
    if (!count) return std::nullopt;
    length += *count;
  }
  return length;
}

} // namespace graft::check
