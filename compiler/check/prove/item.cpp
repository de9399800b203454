#include "compiler/check/prove/item.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {

using Kind = Item::Kind;

Item Item::of(const sema::Literal& literal) {
  if (const auto* integer = std::get_if<int64_t>(&literal)) return Term(*integer);
  if (const auto* holds = std::get_if<bool>(&literal)) return truth(*holds);
  if (const auto* type = std::get_if<ElementType>(&literal)) return OpenType(*type);
  Item item = Kind::None;
  if (const auto* number = std::get_if<double>(&literal)) {
    item = real(*number);
    item.isFloat = true;
  } else if (const auto* string = std::get_if<std::string>(&literal)) {
    item = text(*string);
    item.kind = Kind::Text;
  }
  return item;
}

Item Item::listOf(std::span<const Term> numbers) { return Items(numbers.begin(), numbers.end()); }

Item Item::ofAttribute(Array& attribute, const sema::Type& declared) {
  using TypeKind = sema::Type::Kind;
  const sema::Type& type = declared.withoutOptional();
  if (type.is(TypeKind::Value)) return attribute;
  if (type.is(TypeKind::DType)) return attribute.type;
  const sema::Type& element = type.is(TypeKind::List) ? type.element() : type;
  Items items;
  for (const Term number : attribute.flat()) {
    Item& item = items.emplace_back(element.is(TypeKind::Bool) ? !equal(number, 0) : number);
    item.isFloat = element.is(TypeKind::Float);
    if (element.is(TypeKind::String)) item.kind = Kind::Text;
  }
  if (element.is(TypeKind::DType) || (!type.is(TypeKind::List) && items.size() != 1))
    throw Unsupported{"an attribute has a type that proofs do not read"};
  return type.is(TypeKind::List) ? items : items[0];
}

std::optional<Terms> Item::numbers() const {
  Terms all;
  for (const Item& item : items()) {
    if (!item.is(Kind::Number) && !item.is(Kind::Bool) && !item.is(Kind::Text)) return std::nullopt;
    all.push_back(item.number());
  }
  return is(Kind::List) ? std::optional(all) : std::nullopt;
}

Item decide(World& world, std::span<const Item> truths, bool decisive) {
  Terms others;
  for (const Item& item : truths)
    if (item.is(Kind::Bool)) others.push_back(decisive ? !item.term : item.term);
  const Term isUndecided = allOf(others);
  if (others.size() == truths.size()) return decisive ? !isUndecided : isUndecided;
  return world.branch(isUndecided) ? Item() : truth(decisive);
}

Item areEqual(World& world, const Item& a, const Item& b) {
  if (a.isUnknown() || b.isUnknown()) return {};
  if (a.is(Kind::None) || b.is(Kind::None)) return truth(a.kind == b.kind);
  if (a.is(Kind::Type) && b.is(Kind::Type)) return truth(a.type->isSame(world, *b.type));
  if (a.is(Kind::Bool) && b.is(Kind::Bool)) return equal(a.term, b.term);
  // Two names may stand for one value, or for equal constants.
  if (a.is(Kind::Value) || a.is(Kind::Rest) || b.is(Kind::Value))
    return a.array && a.array == b.array ? truth(true) : world.fresh(Sort::Bool);
  if (a.is(Kind::List) != b.is(Kind::List)) return {};
  if (!a.is(Kind::List)) return equal(a.number(), b.number());
  if (a.items().size() != b.items().size()) return truth(false);
  Items each;
  for (const auto& [left, right] : llvm::zip(a.items(), b.items()))
    each.push_back(areEqual(world, left, right));
  return decide(world, each, false);
}

} // namespace graft::check::prove
