#pragma once

#include "runtime/ir/parameter_reader.h"
#include "runtime/shape/fact_store.h"

namespace graft::shape {

using Ints = llvm::SmallVector<int64_t, 6>;
/// What is known of the input at a position: FactStore::omitted if it is left out.
using FactsOfInput = FunctionRef<const Facts&(size_t position)>;

/// A node with so many results may read a constant that is too long for its facts to hold, as Split does its
/// sizes. Equal facts then do not give equal results.
inline bool readsLongList(const Node& node) { return node.outputs().size() > maxInferredElements; }

/// A node's attributes, and what is known of its inputs.
class NodeFacts : public ParameterReader {
public:
  NodeFacts(const Node& node, FactsOfInput factsOf);
  NodeFacts(const Node& node, Shapes& shapes);
  virtual ~NodeFacts() = default;

  const Node& node() const { return node_; }
  const Attribute* attribute(std::string_view name) const override { return node_.attribute(name); }

  size_t inputCount() const { return inputs_.size(); }
  std::span<const Facts* const> inputs() const { return inputs_; }
  bool has(size_t position) const final { return &input(position) != &FactStore::omitted; }
  const Facts& input(size_t position) const {
    return position < inputs_.size() ? *inputs_[position] : FactStore::omitted;
  }
  /// One of the input's dims, counted from the end if negative, or Dim::unknown().
  Dim dim(size_t position, int64_t axis) const;
  /// The one element of an integer input, or Dim::unknown().
  Dim scalar(size_t position) const;

  /// The elements of an input. Nothing if even their number is unknown.
  std::optional<DimVector> list(size_t position) const;
  /// The same for a parameter, which may be an attribute. Nothing if it is absent.
  std::optional<DimVector> list(std::string_view name) const;
  /// Nothing unless each element is a number.
  std::optional<Ints> staticList(std::string_view name) const;

  /// In each run that gets as far as this node.
  bool isPositive(Dim dim) const { return dim.lowerBound() >= 1 || shape::isPositive(dim, positiveSymbols_); }

protected:
  const Node& node_;
  llvm::SmallVector<const Facts*, 6> inputs_;
  uint64_t positiveSymbols_ = 0;
};

} // namespace graft::shape
