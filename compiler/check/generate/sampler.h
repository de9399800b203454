// Small sizes, types and numbers. Those of one instance tend to repeat, so that its parts fit each other.
#pragma once

#include "compiler/check/generate/choices.h"
#include "compiler/check/generate/constraint.h"
#include "compiler/check/generate/subject.h"
#include "graft/tensor.h"

namespace graft::check {

class Sampler {
public:
  Sampler(Choices& choices, const Subject& subject);

  /// Of any one tensor.
  int64_t mostElements() const { return std::max<int64_t>(8192, 4 * longSize_); }

  int64_t size();
  int64_t positiveSize() { return std::max<int64_t>(size(), 1); }
  int64_t rank(int64_t least, int64_t most);
  Shape shapeOfRank(int64_t rank);
  /// The wanted shape, or one of a wanted rank.
  Shape shape(const Constraint& constraint);
  /// A shape that broadcasts into `shape`.
  Shape narrowed(const Shape& shape);
  /// A shape that broadcasts with `shape`, and seldom enlarges it.
  Shape partner(const Shape& shape);
  /// A shape with as many elements, and if possible of `rank`.
  Shape regrouped(const Shape& shape, std::optional<int64_t> rank = std::nullopt);

  /// Counted from either end.
  int64_t axis(int64_t rank);
  /// Distinct ones, in any order; at least one if the rank allows.
  Ints axes(int64_t rank, std::optional<int64_t> count = std::nullopt);
  /// `axis`, or now and then the same counted from the end.
  int64_t spelled(int64_t axis, int64_t rank);
  Ints permutation(int64_t rank);
  Ints integers(int64_t count, int64_t low, int64_t high);
  /// `count` sizes that add up to `total`.
  Ints partition(int64_t total, int64_t count);

  /// Undefined if the set holds none that can be generated.
  ElementType type(TypeSet types);
  double real(Domain domain);
  Tensor constant(ElementType type, const Shape& shape, Domain domain);

private:
  Choices& choices_;
  std::span<const double> landmarks_;
  bool allowsEmpty_, allowsExtremes_;
  /// A size beside a large number of the rule, which a few instances give to one axis; else 0.
  int64_t longSize_ = 0;
  Ints sizes_;
  std::vector<ElementType> types_;
};

} // namespace graft::check
