// What a node would like of an operand. A pattern has the last word, so the caller looks at what came of
// it.
#pragma once

#include "graft/detail/datum.h"

#include <optional>
#include <vector>

namespace graft::check {

using Ints = std::vector<int64_t>;
/// What a rule's variable holds.
using Binding = match::Datum;

/// A static shape that may be asked about axes it does not have, since any constraint may have been
/// overruled.
class Shape : public Ints {
public:
  using Ints::Ints;
  Shape(Ints dims) : Ints(std::move(dims)) {}

  int64_t rank() const { return static_cast<int64_t>(size()); }
  int64_t normalized(int64_t axis) const { return axis < 0 ? axis + rank() : axis; }
  bool has(int64_t axis) const { return axis >= -rank() && axis < rank(); }
  /// 1 if there is no such axis.
  int64_t dim(int64_t axis) const { return has(axis) ? (*this)[normalized(axis)] : 1; }
  /// Saturates far above what an instance may hold.
  int64_t count() const;

  Shape with(int64_t axis, int64_t size) const;
  Shape without(int64_t axis) const;
  /// `axis` is the new dim's, in the result.
  Shape inserting(int64_t axis, int64_t size) const;
  /// As Python slices.
  Shape slice(int64_t begin, int64_t end = INT64_MAX) const;
  Shape operator+(const Shape& other) const;
};

/// Bit n stands for element type n.
using TypeSet = uint32_t;
inline constexpr TypeSet anyType = ~TypeSet{};
constexpr TypeSet only(ElementType type) { return TypeSet{1} << static_cast<int>(type); }

/// The numbers that make sense for an operand.
enum class Domain : uint8_t { Any, NonZero, Positive };

struct Constraint {
  std::optional<Shape> shape;
  /// Count only without a shape.
  int64_t minRank = 0, maxRank = 5;
  TypeSet types = anyType;
  Domain domain = Domain::Any;
  /// A list of the elements, if they matter, as those of axes and indices do.
  Binding contents;
  bool constant = false;
  /// It goes into such a list, so it should be small.
  bool indexLike = false;
  /// The operand is broadcast, and so a literal may have a shape.
  bool broadcast = false;
  /// A sequence of such tensors.
  bool sequence = false;

  bool hasContents() const { return contents.is(Binding::Kind::List); }
};

} // namespace graft::check
