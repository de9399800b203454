#include "runtime/shape/shape_cache.h"

#include "runtime/ops/record.h"
#include "runtime/shape/node_facts.h"
#include "runtime/support/hash.h"

#include <algorithm>

namespace graft::shape {
namespace {

constexpr size_t mostCases = 16384;

uint64_t hashOf(const Node& node, FactsSpan inputs) {
  uint64_t hash = mix(node.outputs().size(), node.schema());
  for (const Facts* input : inputs)
    hash = mix(hash, input);
  for (const Attribute& attribute : node.attributes()) {
    if (const auto* number = attribute.get<int64_t>()) hash = mix(hash + 1, static_cast<uint64_t>(*number));
    if (const auto* numbers = attribute.get<std::vector<int64_t>>())
      for (const int64_t number : *numbers)
        hash = mix(hash + 1, static_cast<uint64_t>(number));
  }
  // DenseMap keeps the highest keys for itself.
  return hash >> 1;
}

bool areAlike(const Attribute& a, const Attribute& b) { return a.name == b.name && a.hasSamePayload(b); }

} // namespace

bool ShapeCache::applyTo(const Node& node) {
  return node.op() != Op::Unknown && !node.is(Op::Constant) && !node.hasSubgraphs() &&
         !node.hasReferenceAttribute() && !readsLongList(node) && ops::recordOf(node.op()).infer;
}

FactsSpan ShapeCache::find(const Node& node, FactsSpan inputs) const {
  const auto entry = cases_.find(hashOf(node, inputs));
  if (entry == cases_.end()) return {};
  const Case& earlier = entry->second;
  const bool isSame = earlier.schema == node.schema() && earlier.results.size() == node.outputs().size() &&
                      std::ranges::equal(earlier.inputs, inputs) &&
                      std::ranges::equal(earlier.attributes, node.attributes(), areAlike);
  return isSame ? FactsSpan(earlier.results) : FactsSpan();
}

void ShapeCache::add(const Node& node, FactsSpan inputs, FactsSpan results) {
  if (cases_.size() == mostCases) return;
  cases_.try_emplace(hashOf(node, inputs), Case{node.schema(),
                                                {node.attributes().begin(), node.attributes().end()},
                                                {inputs.begin(), inputs.end()},
                                                {results.begin(), results.end()}});
}

} // namespace graft::shape
