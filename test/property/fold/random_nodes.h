#pragma once

#include "graft/model.h"

#include <random>

namespace graft::test {

/// Makes nodes over small constants from an operator's schema. They are plausible, and often not valid.
class RandomNodes {
public:
  explicit RandomNodes(uint64_t seed) : random_(seed) {}

  /// Appends a node to the empty `graph`, and makes its results the graph's outputs.
  Node& add(Graph& graph, const OpSchema& schema);

private:
  using Integers = std::vector<int64_t>;

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  Integers several(int64_t count, int64_t low, int64_t high);

  ElementType typeFor(const OperandSchema& operand);
  Tensor tensor(ElementType type, const Integers& dims, int64_t low, int64_t high);
  Integers dimsLikeData();
  /// For the parameters that are lists, as attributes or as inputs.
  std::optional<Integers> listFor(Op op, std::string_view name);
  Tensor operandFor(Op op, std::string_view name, ElementType type);
  Attribute::Payload attributeFor(const OpSchema& schema, const AttributeSchema& attribute);

  std::mt19937_64 random_;
  // Of the node in the making.
  Integers dims_, indexDims_;
  int64_t rank_ = 0, listSize_ = 0, outputCount_ = 0;
  bool allowsExtremes_ = true;
};

} // namespace graft::test
