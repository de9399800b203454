// Replaces a node by an earlier one, of the same or an enclosing graph, that has the same signature. Nodes
// that are random or unknown, or that hold or call such a node, are never merged.
#include "graft/edit.h"
#include "runtime/passes/effects.h"
#include "runtime/passes/scoped_table.h"
#include "runtime/passes/signature.h"
#include "runtime/passes/structural.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace graft::passes {
namespace {

class Merger {
public:
  Merger(Model& model, int64_t sizeLimit)
      : model_(model), effects_(model), signatures_(model, sizeLimit), available_(model.nodeIdLimit()) {
    words_.reserve(model.graph().nodeCount() * typicalSignatureSize);
  }

  size_t mergeIn(Graph& graph) {
    const size_t scope = available_.enterScope();
    const size_t wordCount = words_.size();
    size_t changes = 0;
    for (Node& node : graph.nodes()) {
      if (node.hasSubgraphs())
        for (Graph* subgraph : node.subgraphs())
          changes += mergeIn(*subgraph);
      // Merging two Identities that are outputs would only trade one for another.
      if (!node.is(Op::Identity) && effects_.of(node) == Effect::None) changes += merge(node);
    }
    available_.leaveScope(scope);
    words_.truncate(wordCount);
    return changes;
  }

private:
  static constexpr size_t typicalSignatureSize = 8;

  /// A node, and where its signature lies among the words.
  struct Available {
    Node* node;
    size_t begin, end;
  };

  llvm::ArrayRef<uint64_t> signatureOf(const Available& entry) const {
    return {words_.data() + entry.begin, words_.data() + entry.end};
  }

  bool merge(Node& node) {
    Available entry{&node, words_.size(), 0};
    if (!signatures_.write(node, words_)) {
      words_.truncate(entry.begin);
      return false;
    }
    entry.end = words_.size();
    const llvm::ArrayRef<uint64_t> signature = signatureOf(entry);
    const uint64_t hash = llvm::xxh3_64bits(llvm::ArrayRef(reinterpret_cast<const uint8_t*>(signature.data()),
                                                           signature.size() * sizeof(uint64_t)));
    const Available* twin = available_.find(hash, [&](const Available& candidate) {
      return signatureOf(candidate) == signature && mayReplace(node, *candidate.node);
    });
    if (!twin) {
      available_.add(hash, entry);
      return false;
    }
    words_.truncate(entry.begin);
    for (Value* output : node.outputs())
      if (output) replaceAllUses(*output, *twin->node->output(output->outputIndex()));
    return node.graph().erase(node);
  }

  /// Refuses a merge that would leave more nodes, or an Identity for a Constant.
  bool mayReplace(const Node& node, const Node& twin) const {
    size_t identities = 0;
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      const Value& replacement = *twin.output(output->outputIndex());
      if (!model_.allowsReplacing(*output, replacement)) return false;
      identities += replacingNeedsIdentity(*output, replacement);
    }
    return identities <= (node.is(Op::Constant) ? 0 : 1);
  }

  Model& model_;
  Effects effects_;
  SignatureWriter signatures_;
  llvm::SmallVector<uint64_t, 0> words_;
  ScopedTable<Available> available_;
};

} // namespace

size_t mergeCommonSubexpressions(Model& model, int64_t sizeLimit) {
  Merger merger(model, sizeLimit);
  size_t changes = merger.mergeIn(model.graph());
  for (const Function* function : model.functions())
    changes += merger.mergeIn(function->body());
  return changes;
}

} // namespace graft::passes
