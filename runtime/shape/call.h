// One run of one shape function: what it may read, and what it has found.
#pragma once

#include "runtime/shape/fact_store.h"

namespace graft::shape {

class Solver;
using IntVector = llvm::SmallVector<int64_t, 6>;
using Equality = std::pair<Dim, Dim>;

/// Why inputs that must share an element type do not, or "".
std::string mixedTypes(const OpSchema& schema, std::span<const Facts* const> inputs);

/// A shape function sets what it can prove and returns; it need not say when it gives up. If it meets a
/// contradiction, or asks for an attribute that refers to an unknown parameter, its shapes are thrown away.
class Call {
public:
  Call(Solver& solver, const Node& node);

  const Node& node() const { return node_; }
  Solver& solver() const { return solver_; }
  FactStore& store() const { return store_; }
  /// Of the operator's schema.
  int version() const { return node_.schema()->sinceVersion; }

  size_t inputCount() const { return inputs_.size(); }
  bool has(size_t position) const { return &input(position) != &FactStore::omitted; }
  const Facts& input(size_t position) const {
    return position < inputs_.size() ? *inputs_[position] : FactStore::omitted;
  }
  /// The input's dims. Nothing if its rank is unknown; a contradiction too if it is out of these bounds.
  std::optional<Dims> shape(size_t position, size_t minRank = 0, size_t maxRank = maxInferredRank);
  /// One of the input's dims, counted from the end if negative, or Dim::unknown().
  Dim dim(size_t position, int64_t axis) const;
  /// The one element of an integer input, or Dim::unknown().
  Dim scalar(size_t position) const;

  const Attribute* attribute(std::string_view name);
  /// The attribute, or else the schema's default, or else `otherwise`.
  int64_t integer(std::string_view name, int64_t otherwise = 0);
  std::string_view text(std::string_view name);
  /// Empty if it is absent.
  std::span<const int64_t> integers(std::string_view name);

  /// For a list that is the attribute `name` in some versions and input `position` in others.
  bool gives(std::string_view name, size_t position) { return attribute(name) || has(position); }
  /// Nothing if even its length is unknown.
  std::optional<DimVector> list(std::string_view name, size_t position);
  std::optional<DimVector> list(size_t position) const;
  std::optional<IntVector> staticList(std::string_view name, size_t position);
  /// Counted from the front. Out of range is a contradiction.
  std::optional<size_t> axis(int64_t axis, size_t rank);
  /// The same for distinct axes.
  std::optional<IntVector> axes(std::optional<IntVector> axes, size_t rank);

  /// The node fails unless both are equal. Returns the simpler one.
  Dim requireEqual(Dim a, Dim b);
  /// The node fails if `size` is 0.
  void requirePositive(Dim size) { positiveSymbols_ |= symbolsPositiveWith(size); }
  void assumePositive(uint64_t symbols) { positiveSymbols_ |= symbols; }
  bool isPositive(Dim dim) const { return dim.lowerBound() >= 1 || shape::isPositive(dim, positiveSymbols_); }
  /// Broadcasts `shape` and `other` against each other, into `shape`.
  void broadcast(DimVector& shape, Dims other);
  void contradict(std::string reason);
  /// ONNX's inference gives a result another shape than a runtime does. Returns Dim::unknown(): a constant of
  /// either size could contradict the other.
  Dim dispute() {
    isDisputed_ = true;
    return Dim::unknown();
  }
  /// A size that depends on data.
  Dim atMost(Dim bound) { return store_.pool.freshSymbol(bound); }

  size_t outputCount() const { return outputs_.size(); }
  /// An output's element type starts as what the schema implies. Positions past the end are ignored.
  ElementType outputType(size_t position = 0) const { return outputs_[position]->elementType; }
  void setType(size_t position, ElementType type);
  /// From an attribute that holds an element type, if it is there and not 0.
  void setTypeFrom(std::string_view name, ElementType otherwise);
  void set(size_t position, std::optional<Dims> shape, Dims elements = {});
  void set(size_t position, std::initializer_list<Dim> shape) { set(position, Dims(shape)); }
  void setFacts(size_t position, const Facts& facts);

  /// Takes back what cannot be trusted. Dims may still be unknown.
  std::span<const Facts* const> finish();
  const std::string& contradiction() const { return contradiction_; }
  bool isDisputed() const { return isDisputed_; }
  std::span<const Equality> equalities() const { return equalities_; }

private:
  void applySchema(const OpSchema& schema);
  const AttributeSchema* defaultOf(std::string_view name) const;

  Solver& solver_;
  FactStore& store_;
  const Node& node_;
  llvm::SmallVector<const Facts*, 6> inputs_;
  llvm::SmallVector<const Facts*, 2> outputs_;
  llvm::SmallVector<Equality, 2> equalities_;
  std::string contradiction_;
  uint64_t positiveSymbols_ = 0;
  bool lacksAttribute_ = false, isDisputed_ = false;
};

} // namespace graft::shape
