// Replaces a node by an earlier one, of the same or an enclosing graph, that has the same signature. Nodes
// that are random or unknown, or that hold or call such a node, are never merged.
#include "graft/edit.h"
#include "runtime/io/origin.h"
#include "runtime/ir/identity.h"
#include "runtime/ir/repeats.h"
#include "runtime/structural/effects.h"
#include "runtime/structural/scoped_table.h"
#include "runtime/structural/signature.h"
#include "runtime/structural/structural.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace graft::passes {
namespace {

class Merger {
public:
  Merger(Model& model, int64_t sizeLimit)
      : model_(model),
        effects_(model),
        signatures_(model, sizeLimit),
        available_(model.nodeIdLimit()),
        soleUsers_(model.valueIdLimit()) {}

  size_t mergeIn(Graph& graph) {
    const size_t scope = available_.enterScope();
    const size_t wordCount = words_.size();
    size_t changes = 0;
    for (Node& node : graph.nodes()) {
      if (node.hasSubgraphs())
        for (Graph* subgraph : node.subgraphs())
          changes += mergeIn(*subgraph);
      // Merging two Identities that are outputs would only trade one for another.
      if (!node.is(Op::Identity) && !noteAsSoleUser(node) && effects_.of(node) == Effect::None)
        changes += merge(node);
    }
    available_.leaveScope(scope);
    words_.truncate(wordCount);
    return changes;
  }

private:
  /// A node, and where its signature lies among the words.
  struct Signed {
    Node* node;
    size_t begin, end;
  };

  /// Most nodes are the only user of some computed value, and so have no earlier twin. They need no signature
  /// until a merge brings that value another user.
  bool noteAsSoleUser(Node& node) {
    // Each such user works out the signature anew, so it must be short.
    if (node.hasSubgraphs() || node.inputs().size() > 8 || node.op() == Op::Unknown) return false;
    for (const Value* input : node.inputs())
      if (input && input->useCount() == 1 && !input->constant() && input->id() < soleUsers_.size()) {
        soleUsers_[input->id()] = &node;
        return true;
      }
    return false;
  }

  /// Appends the node's signature to the words.
  std::optional<Signed> sign(Node& node) {
    const size_t begin = words_.size();
    if (signatures_.write(node, words_)) return Signed{&node, begin, words_.size()};
    words_.truncate(begin);
    return std::nullopt;
  }

  llvm::ArrayRef<uint64_t> signatureOf(const Signed& entry) const {
    return {words_.data() + entry.begin, words_.data() + entry.end};
  }

  bool isTwin(const Signed& entry, const Signed& candidate) const {
    return signatureOf(entry) == signatureOf(candidate) && mayReplace(*entry.node, *candidate.node);
  }

  const Node* findAmongSoleUsers(const Signed& entry) {
    const Node& node = *entry.node;
    for (const Value* input : node.inputs()) {
      Node* user = input && input->id() < soleUsers_.size() ? soleUsers_[input->id()] : nullptr;
      if (!user || &user->operatorName() != &node.operatorName() || !user->graph().encloses(node.graph()))
        continue;
      const std::optional<Signed> candidate = sign(*user);
      const bool matches = candidate && isTwin(entry, *candidate);
      words_.truncate(entry.end);
      if (matches) return user;
    }
    return nullptr;
  }

  /// Without a twin, the node itself becomes available.
  const Node* findOrAdd(const Signed& entry) {
    const llvm::ArrayRef<uint64_t> signature = signatureOf(entry);
    const uint64_t hash = llvm::xxh3_64bits(llvm::ArrayRef(reinterpret_cast<const uint8_t*>(signature.data()),
                                                           signature.size() * sizeof(uint64_t)));
    const Signed* twin =
        available_.find(hash, [&](const Signed& candidate) { return isTwin(entry, candidate); });
    if (!twin) available_.add(hash, entry);
    return twin ? twin->node : nullptr;
  }

  bool merge(Node& node) {
    const std::optional<Signed> entry = sign(node);
    if (!entry) return false;
    const Node* twin = findAmongSoleUsers(*entry);
    if (!twin) twin = findOrAdd(*entry);
    if (!twin) return false;
    words_.truncate(entry->begin);
    for (Value* output : node.outputs())
      if (output) replaceAllUses(*output, *twin->output(output->outputIndex()));
    return node.graph().erase(node);
  }

  /// Refuses a merge that would leave more nodes, or an Identity for a Constant.
  bool mayReplace(const Node& node, const Node& twin) const {
    size_t identities = 0;
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      const Value& replacement = *twin.output(output->outputIndex());
      if (!model_.allowsReplacing(*output, replacement)) return false;
      if (!replacingNeedsIdentity(*output, replacement)) continue;
      if (!identityAccepts(*output)) return false;
      ++identities;
    }
    return identities <= (node.is(Op::Constant) ? 0 : 1);
  }

  Model& model_;
  Effects effects_;
  SignatureWriter signatures_;
  llvm::SmallVector<uint64_t, 0> words_;
  ScopedTable<Signed> available_;
  /// By value id.
  std::vector<Node*> soleUsers_;
};

} // namespace

size_t mergeCommonSubexpressions(Model& model, int64_t sizeLimit) {
  Merger merger(model, sizeLimit);
  size_t changes = merger.mergeIn(model.graph());
  for (const Function* function : model.functions())
    changes += merger.mergeIn(function->body());
  return changes;
}

size_t mergeRepeats(Model& model) {
  if (const auto* origin = model.extension<io::Origin>();
      origin && origin->mergedRevision == model.revision())
    return 0;
  Repeats repeats(model.graph());
  size_t changes = 0;
  for (Node& node : model.graph().nodes()) {
    Value *twin = repeats.find(node), *output = node.output();
    if (twin && !output->isGraphOutput() && model.allowsReplacing(*output, *twin)) {
      replaceAllUses(*output, *twin);
      changes += model.graph().erase(node);
    } else {
      repeats.add(node);
    }
  }
  return changes;
}

} // namespace graft::passes
