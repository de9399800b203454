// Models repeat their layers, so most nodes are the same as an earlier one in all that inference looks at.
#pragma once

#include "graft/shapes.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::shape {

using FactsSpan = std::span<const Facts* const>;

class ShapeCache {
public:
  /// Whether a node's results follow from its schema, its attributes and its inputs' facts alone.
  static bool applyTo(const Node& node);

  /// Empty if there is no precedent. It lasts until the next add().
  FactsSpan find(const Node& node, FactsSpan inputs) const;
  void add(const Node& node, FactsSpan inputs, FactsSpan results);

private:
  struct Case {
    const OpSchema* schema;
    std::vector<Attribute> attributes;
    llvm::SmallVector<const Facts*, 4> inputs, results;
  };

  /// By hash. Of two with one hash, the first stays.
  llvm::DenseMap<uint64_t, Case> cases_;
};

} // namespace graft::shape
