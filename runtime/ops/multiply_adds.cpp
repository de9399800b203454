// Each element of a product's result sums over the Reduced axes of its axis map. The table here has the
// operators whose map does not show their sums, or that have none, and MatMul, which is too common
// to build a map for each.
#include "runtime/ops/multiply_adds.h"

#include "runtime/ops/axis_map.h"
#include "runtime/ops/record.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::ops {
namespace {

using shape::NodeFacts;

/// `results` is the number of elements in the first result.
using Count = Dim (*)(const NodeFacts& node, Dim results);

Dim elementsIn(const NodeFacts& node, size_t position) { return node.input(position).elementCount(); }

/// The elements in one slice of a weight along its first axis.
Dim filterSize(const NodeFacts& node, size_t position) {
  const Dims dims = node.input(position).dims;
  return dims.empty() ? Dim::unknown() : productOf(dims.subspan(1));
}

Dim cacheLength(const NodeFacts& node, size_t position) {
  return node.has(position) ? node.dim(position, -2) : Dim(0);
}

Dim countProduct(const NodeFacts& node, Dim results) {
  return results * node.dim(0, !node.integer("transA") ? -1 : node.integer("transBatchA") ? 0 : -2);
}

template <size_t weight>
Dim countConv(const NodeFacts& node, Dim results) {
  return results * filterSize(node, weight);
}

Dim countConvTranspose(const NodeFacts& node, Dim /*results*/) {
  return elementsIn(node, 0) * filterSize(node, 1);
}

Dim countRecurrent(const NodeFacts& node, Dim /*results*/) {
  return node.dim(0, 0) * node.dim(0, 1) * (elementsIn(node, 1) + elementsIn(node, 2));
}

// In attention, each element of the queries and of the result meets every key, masked or not.

Dim countAttention(const NodeFacts& node, Dim results) {
  return (elementsIn(node, 0) + results) * (node.dim(1, -2) + cacheLength(node, 4));
}

Dim countMultiHeadAttention(const NodeFacts& node, Dim results) {
  if (!node.has(1)) return 2 * results * node.dim(0, 1);
  const Dim keys = node.dim(1, node.input(1).rank() == 4 ? 2 : 1);
  return (elementsIn(node, 0) + results) * (keys + cacheLength(node, 6));
}

Dim countGroupQueryAttention(const NodeFacts& node, Dim results) {
  const Dim total = node.scalar(6);
  return 2 * results * (total.isUnknown() ? node.dim(0, 1) + cacheLength(node, 3) : total);
}

template <size_t past>
Dim countProjectingAttention(const NodeFacts& node, Dim results) {
  const Dim tokens = node.dim(0, 0) * node.dim(0, 1);
  const std::span<const int64_t> sizes = node.integers("qkv_hidden_sizes");
  const Dim queries = sizes.empty() ? results : tokens * sizes[0];
  return tokens * elementsIn(node, 1) + (queries + results) * (node.dim(0, 1) + cacheLength(node, past));
}

Dim countNothingKnown(const NodeFacts& /*node*/, Dim /*results*/) { return Dim::unknown(); }

Count countOf(Op op) {
  switch (op) {
  case Op::Attention: return countAttention;
  case Op::CausalConvWithState:
  case Op::ConvInteger:
  case Op::DeformConv: return countConv<1>;
  case Op::ConvTranspose: return countConvTranspose;
  case Op::GRU:
  case Op::LSTM:
  case Op::RNN: return countRecurrent;
  case Op::GroupedMatMul:
  case Op::MatMul:
  case Op::QLinearMatMul: return countProduct;
  case Op::LinearAttention: return countNothingKnown;
  case Op::QLinearConv: return countConv<3>;
  default: return nullptr;
  }
}

Count countOf(const Signature& contrib) {
  static constexpr std::pair<std::string_view, Count> counts[] = {
      {"Attention", countProjectingAttention<4>},
      {"DynamicQuantizeLSTM", countRecurrent},
      {"DynamicQuantizeMatMul", countProduct},
      {"FusedConv", countConv<1>},
      {"FusedGemm", countProduct},
      {"FusedMatMul", countProduct},
      {"GroupQueryAttention", countGroupQueryAttention},
      {"MatMulBnb4", countProduct},
      {"MatMulIntegerToFloat", countProduct},
      {"MatMulNBits", countProduct},
      {"MultiHeadAttention", countMultiHeadAttention},
      {"QAttention", countProjectingAttention<8>},
      {"QGemm", countProduct},
      {"QLinearConv", countConv<3>},
  };
  for (const auto& [name, count] : counts)
    if (name == contrib.name) return count;
  return nullptr;
}

Dim countByAxisMap(const NodeFacts& node, Dim results) {
  const std::optional<AxisMap> map =
      axisMapOf(node.node(), [&](size_t position) -> const Facts& { return node.input(position); });
  if (!map) return Dim::unknown();
  // The first operand that does not broadcast an axis gives its size.
  llvm::SmallVector<Dim, 12> sizes(map->roles.size(), 1);
  for (const auto [operand, facts] : llvm::zip(map->inputs, node.inputs()))
    if (operand)
      for (const auto [label, size] : llvm::zip(operand->labels, facts->dims))
        if (map->roles[label] == Role::Reduced && (sizes[label] == 1 || (size.isStatic() && size != 1)))
          sizes[label] = size;
  return results * productOf(sizes);
}

Count countOf(const Node& node) {
  const Record& record = recordOf(node);
  if (!node.schema()) return record.infer ? countOf(record.signature) : countNothingKnown;
  if (const Count count = countOf(node.op())) return count;
  // A pool has no weight, and an Einsum of one operand multiplies nothing.
  const bool sums = record.traits.has(Trait::Contraction) || record.traits.has(Trait::SlidingWindow);
  return sums && node.input(1) && record.mapAxes ? countByAxisMap : nullptr;
}

} // namespace

Dim multiplyAddsOf(const Node& node, FunctionRef<const Facts&(const Value&)> factsOf) {
  const Count count = countOf(node);
  if (!count) return 0;
  const NodeFacts operands(node, [&](size_t position) -> const Facts& {
    return node.input(position) ? factsOf(*node.input(position)) : shape::FactStore::omitted;
  });
  return count(operands, node.output() ? factsOf(*node.output()).elementCount() : Dim::unknown());
}

} // namespace graft::ops
