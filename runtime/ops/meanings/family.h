// What the file of a family of meanings works with.
#pragma once

#include "runtime/ops/meanings/meaning.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::ops::meanings {

using namespace symbolic;
using symbolic::Term;

struct Row {
  Op op;
  Meaning meaning;
};
using Rows = std::span<const Row>;

Rows elementwiseRows();
Rows conversionRows();
Rows layoutRows();
Rows slicingRows();
Rows indexingRows();
Rows sequenceRows();
Rows reductionRows();
Rows productRows();
Rows attentionRows();

/// Arithmetic in an element type: floats are real numbers, and integers wrap around.
class Arithmetic {
public:
  Arithmetic(World& world, const OpenType& type)
      : isFloat(type.isIn(world, floatTypes())), world_(&world), type_(type) {}

  /// What the type makes of an exact result.
  Term operator()(Term exact) const {
    return isFloat ? exact : wrap(truncate(exact), rangeOf(type_.decided(*world_)));
  }

  const bool isFloat;

private:
  World* world_;
  OpenType type_;
};

inline Terms slice(const Terms& terms, size_t begin, size_t end = SIZE_MAX) {
  return {terms.begin() + begin, terms.begin() + std::min(end, terms.size())};
}

inline Terms joined(Terms front, const Terms& back) {
  front.append(back);
  return front;
}

inline Terms with(Terms terms, size_t position, Term term) {
  terms[position] = term;
  return terms;
}

inline Term isEmpty(const Terms& dims) { return equal(productOf(dims), 0); }

inline Term sumOver(const Terms& counts, FunctionRef<Term(const Terms&)> body) {
  return fold(Reduction::Sum, counts, body);
}

/// `parts`, end to end.
Array& concatenated(Call& call, const std::vector<Array*>& parts, size_t axis);
/// `size` positions of an axis, from `start` on.
Array& part(World& world, Array& whole, size_t axis, Term start, Term size);

} // namespace graft::ops::meanings
