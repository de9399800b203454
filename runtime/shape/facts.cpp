#include "graft/shapes.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {

std::optional<std::vector<int64_t>> Facts::staticShape() const {
  if (!hasRank || !std::ranges::all_of(dims, &Dim::isStatic)) return std::nullopt;
  std::vector<int64_t> sizes(dims.size());
  std::ranges::transform(dims, sizes.begin(), &Dim::value);
  return sizes;
}

Dim Facts::elementCount() const { return hasRank ? productOf(dims) : Dim::unknown(); }

std::optional<Dims> Facts::contents() const {
  if (elements.empty() && std::ranges::find(dims, Dim(0)) == dims.end()) return std::nullopt;
  return isInteger(elementType) || elementType == ElementType::Bool ? std::optional(elements) : std::nullopt;
}

Type Facts::toType() const {
  Type type{.kind = kind, .elementType = elementType};
  if (contained) type.contained = std::make_shared<const Type>(contained->toType());
  if (!hasRank) return type;
  type.shape.emplace().reserve(dims.size());
  for (const Dim dim : dims)
    type.shape->push_back(
        {.size = dim.asStatic(), .name = dim.isStatic() || dim.isUnknown() ? "" : dim.str()});
  return type;
}

std::string Facts::str() const {
  if (kind == Type::Kind::Unspecified) return "?";
  if (!isTensor()) return toType().str();
  std::string type =
      concat(isKnown(elementType) ? nameOf(elementType) : "?", hasRank ? toString(dims) : "[...]");
  if (elements.empty() || !contents()) return type;
  return concat(type, " = ", dims.empty() ? elements[0].str() : toString(elements));
}

std::string contradiction(const Facts& a, const Facts& b) {
  if (&a == &b || a.kind == Type::Kind::Unspecified || b.kind == Type::Kind::Unspecified) return "";
  if (a.kind != b.kind) return concat(a.str(), " is not ", b.str());
  if (isKnown(a.elementType) && isKnown(b.elementType) && a.elementType != b.elementType)
    return concat("element type ", nameOf(a.elementType), " is not ", nameOf(b.elementType));
  if (a.contained && b.contained) {
    // An empty sequence or optional has any shape.
    const Facts first{.kind = a.contained->kind, .elementType = a.contained->elementType};
    return contradiction(first, *b.contained);
  }
  if (!a.hasRank || !b.hasRank) return "";
  if (a.dims.size() != b.dims.size()) return concat("rank ", a.dims.size(), " is not rank ", b.dims.size());
  if (proveEqual(a.dims, b.dims) == Truth::False)
    return concat("shape ", toString(a.dims), " is not ", toString(b.dims));
  return "";
}

void ShapeRegistry::add(std::string domain, std::string type, ShapeFunction function) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.domain == domain && entry.type == type; });
  entries_.push_back({std::move(domain), std::move(type), std::move(function)});
}

const ShapeFunction* ShapeRegistry::find(std::string_view domain, std::string_view type) const {
  for (const Entry& entry : entries_)
    if (entry.type == type && entry.domain == domain) return &entry.function;
  return nullptr;
}

} // namespace graft
