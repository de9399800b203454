#include "runtime/symbolic/element_types.h"

#include <array>
#include <bit>

namespace graft::symbolic {

TypeSet typesWhere(FunctionRef<bool(ElementType)> holds) {
  TypeSet types = 0;
  for (int number = 1; number < elementTypeCount; ++number)
    if (holds(ElementType{number})) types |= only(ElementType{number});
  return types;
}

TypeSet floatTypes() {
  static const TypeSet types = typesWhere([](ElementType type) { return isFloat(type); });
  return types;
}

TypeSet integerTypes() {
  static const TypeSet types = typesWhere([](ElementType type) { return isInteger(type); });
  return types;
}

const Range& rangeOf(ElementType type) {
  static const auto ranges = [] {
    std::array<Range, elementTypeCount> all;
    for (int number = 1; number < elementTypeCount; ++number) {
      const ElementType each{number};
      const Rational count = Rational::power(2, isInteger(each) ? bitWidth(each) : 1);
      const Rational low = isSignedInteger(each) ? -count / 2 : 0;
      all[number] = {low, low + count - 1};
    }
    return all;
  }();
  return ranges[static_cast<size_t>(type)];
}

const std::shared_ptr<OpenType::Cell>& OpenType::rootPointer() const {
  const std::shared_ptr<Cell>* cell = &cell_;
  while ((*cell)->mergedInto)
    cell = &(*cell)->mergedInto;
  return *cell;
}

ElementType OpenType::plainest() const {
  using enum ElementType;
  for (const ElementType type : {Float, Int64, Int32, Double, Float16, Bool})
    if ((candidates() & only(type)) != 0) return type;
  return ElementType{std::countr_zero(candidates())};
}

void OpenType::assumeIn(TypeSet types) const {
  root().candidates &= types;
  if (candidates() == 0) throw DeadEnd{};
}

void OpenType::assumeSame(const OpenType& other) const {
  if (&root() == &other.root()) return;
  other.assumeIn(candidates());
  root().mergedInto = other.rootPointer();
}

bool OpenType::isIn(Path& path, TypeSet types) const {
  const bool isAmong = isSurely(types) || (!isSurely(~types) && path.choose(2) == 0);
  assumeIn(isAmong ? types : ~types);
  return isAmong;
}

// That two open types differ is not remembered, which only adds paths.
bool OpenType::isSame(Path& path, const OpenType& other) const {
  if (&root() == &other.root()) return true;
  if (std::has_single_bit(other.candidates())) return isIn(path, other.candidates());
  if (std::has_single_bit(candidates())) return other.isIn(path, candidates());
  if (isSurely(~other.candidates()) || path.choose(2) == 1) return false;
  assumeSame(other);
  return true;
}

ElementType OpenType::decided(Path& path) const {
  for (size_t skipped = path.choose(std::popcount(candidates())); skipped > 0; --skipped)
    assumeIn(~only(plainest()));
  assumeIn(only(plainest()));
  return plainest();
}

} // namespace graft::symbolic
