// An element type that a path has not fully decided.
#pragma once

#include "graft/element_type.h"
#include "runtime/symbolic/path.h"

#include <memory>

namespace graft::symbolic {

/// Bit n stands for element type n.
using TypeSet = uint32_t;
inline constexpr TypeSet allTypes = (TypeSet{1} << elementTypeCount) - 2;
constexpr TypeSet only(ElementType type) { return TypeSet{1} << static_cast<int>(type); }
TypeSet typesWhere(FunctionRef<bool(ElementType)> holds);
TypeSet floatTypes();
TypeSet integerTypes();
/// Of an integer type or bool.
const Range& rangeOf(ElementType type);

/// Copies stand for the same type.
class OpenType {
public:
  OpenType(TypeSet candidates = allTypes) : cell_(std::make_shared<Cell>(Cell{candidates})) {}
  OpenType(ElementType type) : OpenType(only(type)) {}

  TypeSet candidates() const { return root().candidates; }
  bool isSurely(TypeSet types) const { return (candidates() & ~types) == 0; }
  /// The candidate that a counterexample shows.
  ElementType plainest() const;

  // These end the path if they cannot hold.
  void assumeIn(TypeSet types) const;
  void assumeSame(const OpenType& other) const;

  // These branch if either answer is possible.
  bool isIn(Path& path, TypeSet types) const;
  bool isSame(Path& path, const OpenType& other) const;
  ElementType decided(Path& path) const;

private:
  struct Cell {
    TypeSet candidates;
    std::shared_ptr<Cell> mergedInto;
  };
  const std::shared_ptr<Cell>& rootPointer() const;
  Cell& root() const { return *rootPointer(); }

  std::shared_ptr<Cell> cell_;
};

} // namespace graft::symbolic
