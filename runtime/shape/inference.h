// One run of one shape function: what it may read, and what it has found.
#pragma once

#include "runtime/shape/node_facts.h"

namespace graft::shape {

class Solver;
using Equality = std::pair<Dim, Dim>;

/// Why inputs that must share an element type do not, or "".
std::string mixedTypes(const OpSchema& schema, std::span<const Facts* const> inputs);

/// A shape function sets what it can prove and returns; it need not say when it gives up. If it meets a
/// contradiction, or asks for an attribute that refers to an unknown parameter, its shapes are thrown away.
class Inference final : public NodeFacts {
public:
  Inference(Solver& solver, const Node& node);

  Solver& solver() const { return solver_; }
  FactStore& store() const { return store_; }
  /// A reference to a function's parameter is resolved.
  const Attribute* attribute(std::string_view name) const override;

  /// The input's dims. Nothing if its rank is unknown; a contradiction too if it is out of these bounds.
  std::optional<Dims> shape(size_t position, size_t minRank = 0, size_t maxRank = maxInferredRank);
  /// Counted from the front. Out of range is a contradiction.
  std::optional<size_t> axis(int64_t axis, size_t rank);
  /// The same for distinct axes.
  std::optional<Ints> axes(std::optional<Ints> axes, size_t rank);

  /// The node fails unless both are equal. Returns the simpler one.
  Dim requireEqual(Dim a, Dim b);
  /// The node fails if `size` is 0.
  void requirePositive(Dim size) { positiveSymbols_ |= symbolsPositiveWith(size); }
  void assumePositive(uint64_t symbols) { positiveSymbols_ |= symbols; }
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

  Solver& solver_;
  FactStore& store_;
  llvm::SmallVector<const Facts*, 2> outputs_;
  llvm::SmallVector<Equality, 2> equalities_;
  std::string contradiction_;
  mutable bool lacksAttribute_ = false;
  bool isDisputed_ = false;
};

/// For a standard operator whose record has no shape function.
void inferWithLibonnx(Inference& call);

} // namespace graft::shape
