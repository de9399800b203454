// Finds attention by its dataflow: a Softmax between two products, or the fused operator.
#pragma once

#include "graft/shapes.h"

namespace graft::llm {

struct AttentionBlock {
  /// The Softmax or the Attention.
  Node* core = nullptr;
  /// Where keys and values enter, the past ones of an Attention too.
  std::vector<Value*> keysAndValues;
  /// The block's result, in which the heads lie side by side along `axis`, each `headSize` wide.
  Value* result = nullptr;
  int64_t axis = 0, headSize = 1;
  /// 0 if it is not known.
  int64_t headCount = 0;
};

/// In the order of the graph's own nodes.
std::vector<AttentionBlock> findAttention(Graph& graph);

} // namespace graft::llm
