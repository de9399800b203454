#include "graft/merge_types.h"

#include "runtime/support/text.h"

namespace graft {
namespace {

// Each of these adds `other` to `merged`, and says whether the two agree.

template <class Field>
bool mergeField(Field& merged, const Field& other) {
  if (merged == Field{}) merged = other;
  return other == Field{} || other == merged;
}

bool mergeDim(DeclaredDim& merged, const DeclaredDim& other) {
  if (!mergeField(merged.size, other.size)) return false;
  // Names and denotations that differ do not contradict each other.
  mergeField(merged.name, other.name);
  mergeField(merged.denotation, other.denotation);
  if (merged.size) merged.name.clear();
  return true;
}

bool mergeShape(std::optional<DeclaredShape>& merged, const std::optional<DeclaredShape>& other) {
  if (!other) return true;
  if (!merged) merged.emplace(other->size());
  if (merged->size() != other->size()) return false;
  for (size_t axis = 0; axis < other->size(); ++axis)
    if (!mergeDim((*merged)[axis], (*other)[axis])) return false;
  return true;
}

bool mergeType(Type& merged, const Type& other) {
  if (!mergeField(merged.kind, other.kind) || !mergeField(merged.elementType, other.elementType) ||
      !mergeField(merged.otherFields, other.otherFields) || !mergeShape(merged.shape, other.shape))
    return false;
  mergeField(merged.denotation, other.denotation);
  if (!other.contained) return true;
  Type contained = merged.contained ? *merged.contained : Type{};
  if (!mergeType(contained, *other.contained)) return false;
  merged.contained = std::make_shared<const Type>(std::move(contained));
  return true;
}

} // namespace

Result<Type> mergeTypes(const Type& a, const Type& b) {
  Type merged = a;
  if (!mergeType(merged, b))
    return failure("", concat("the types ", a.str(), " and ", b.str(), " contradict each other"));
  return merged;
}

Status mergeDeclaredType(Value& target, const Value& source) {
  if (!source.type() || (target.type() && *target.type() == *source.type())) return {};
  Result<Type> merged = mergeTypes(target.type() ? *target.type() : Type{}, *source.type());
  if (!merged)
    return merged.status().within(concat("values ", quote(target.name()), " and ", quote(source.name())));
  if (!target.type() || *merged != *target.type()) target.setType(*std::move(merged));
  return {};
}

} // namespace graft
