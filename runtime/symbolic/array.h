// Tensors whose sizes and elements are terms.
#pragma once

#include "runtime/symbolic/element_types.h"

#include <deque>
#include <functional>

namespace graft::symbolic {

/// The element at an index. A bool is 1 or 0. It may be anything for an index that is out of range.
using Elements = std::function<Term(const Terms& index)>;
using Predicate = std::function<Term(Term element)>;

/// How far a search goes where it has to count.
struct Limits {
  int64_t rank = 4;
  /// Of lists of operands or outputs, and of axes where their sizes cannot stay symbols.
  int64_t size = 3;
};

class World;

/// A tensor, a sequence of tensors, or an attribute: a number has rank 0, and a list rank 1.
class Array {
public:
  explicit Array(World& world) : world_(world) {}

  /// Deciding the rank waits until it is asked for.
  Terms dims();
  size_t rank() { return dims().size(); }
  bool hasRank() const { return dims_.has_value(); }
  /// Whether it has this rank, which it takes if its own is open.
  bool takesRank(size_t rank);
  Term count() { return productOf(dims()); }

  Term at(const Terms& index);
  /// At the index of a result that it is broadcast to.
  Term broadcastAt(const Terms& index);
  Term atFlat(Term position);
  /// All the elements. Sizes that are not numbers are bounded.
  Terms flat();
  /// Notes that it holds the elements of `source`, in the same order.
  void keepsOrderOf(Array& source);
  /// Adds the premise that this holds for every element.
  void assumeOfEach(Predicate holds);
  /// The unknown that stands for an element of a leaf.
  Term unknownAt(const Terms& index) const;

  OpenType type;
  Elements elements;
  /// If set, broadcastAt() needs no look at the sizes, since the operands' own will do.
  Elements broadcastElements;
  /// If set, the element at a position in row-major order, which then needs no division.
  std::function<Term(Term position)> flatElements;
  /// If set, it has the same elements as this one, unless it has none.
  Array* origin = nullptr;
  /// Of a sequence.
  std::optional<std::vector<Array*>> items;
  /// Empty unless its elements are unknowns.
  std::string name;
  /// Whether it is known when the rule is applied.
  Term isConstant = truth(false);
  /// Of a result of new nodes: when they all run, and what a rewrite checks before it makes them.
  Term runs = truth(true), granted = truth(true);
  /// It comes of a new node that never runs, and has neither dims nor elements.
  bool isIllFormed = false;

private:
  friend class World;

  World& world_;
  std::optional<Terms> dims_;
  std::vector<Predicate> facts_;
};

/// A path, with the arrays that were made on it.
class World : public Path {
public:
  World(Trail& trail, Oracle& oracle, const Limits& limits) : Path(trail, oracle), limits(limits) {}

  /// Any tensor.
  Array& leaf(OpenType type = {});
  Array& array(OpenType type, Terms dims, Elements elements);
  Array& scalar(OpenType type, Term element);
  Array& list(OpenType type, const Terms& elements);
  Array& sequence(OpenType type, std::vector<Array*> items);
  Array& illFormed();
  /// The same elements, in the same order.
  Array& reshaped(Array& source, const Terms& dims);

  Term freshSize();
  /// Any index below `dims`, if there is one.
  Terms freshIndex(size_t rank);
  /// The value of a size or count that cannot stay a symbol. Unless the premises keep it small, the unknowns
  /// in it go no further than `limits.size`, which sets `isBounded`.
  int64_t bounded(Term size);
  /// Where ONNX Runtime and the specification differ, this says which counts. A proof covers both.
  static Term followsRuntime() { return symbol("runtime", Sort::Bool); }

  const Limits limits;
  /// The dims of the leaves.
  Terms sizes;
  bool isBounded = false, usesReals = false, usesListLength = false, usesApproximation = false;

private:
  std::deque<Array> arrays_;
};

/// The largest size of an axis.
inline constexpr int64_t mostSize = INT64_MAX;

/// The position of an index in row-major order, and back.
Term flatten(std::span<const Term> index, std::span<const Term> dims);
Terms unflatten(Term position, std::span<const Term> dims);
/// Whether `from` broadcasts to exactly `to`.
Term broadcastsInto(std::span<const Term> from, std::span<const Term> to);
/// A position that may count from the end, counted from the front.
inline Term fromFront(Term position, Term size) { return choice(position < 0, position + size, position); }
inline Term isPosition(Term position, Term size) { return -size <= position && position < size; }
/// `items[position]`.
Term select(std::span<const Term> items, Term position);

} // namespace graft::symbolic
