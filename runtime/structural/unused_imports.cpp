// Removes functions that the main graph does not lead to, and imports of domains that no node needs. The
// default domain stays, for later passes and because runtimes expect it.
#include "graft/traversal.h"
#include "runtime/pass/call_graph.h"
#include "runtime/structural/structural.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

namespace graft::passes {
namespace {

using Domains = llvm::SmallDenseSet<llvm::StringRef>;

void noteDomain(const Node& node, Domains& used) {
  if (!node.operatorName().domain.empty()) used.insert(node.operatorName().domain);
}

/// `Importer` is a Model or a Function.
template <class Importer>
size_t keepOnly(const Domains& used, Importer& importer) {
  std::vector<OpsetImport> opsets(importer.opsets().begin(), importer.opsets().end());
  const size_t removed = std::erase_if(opsets, [&](const OpsetImport& opset) {
    return !opset.domain.empty() && !used.contains(opset.domain);
  });
  // A model must import something.
  if (removed == 0 || (opsets.empty() && std::is_same_v<Importer, Model>)) return 0;
  importer.setOpsets(std::move(opsets));
  return removed;
}

} // namespace

size_t removeUnusedFunctions(Model& model) {
  const std::vector<Function*> functions = model.functions();
  if (functions.empty()) return 0;
  CallGraph calls;
  calls.addCallsIn(model.graph());
  for (Function* function : functions)
    if (!calls.contains(*function)) model.removeFunction(*function);
  return functions.size() - calls.calleesFirst().size();
}

size_t removeUnusedOpsets(Model& model) {
  size_t changes = 0;
  // The model answers for the domains of its functions, and for those that they use.
  Domains usedByModel;
  for (Function* function : model.functions()) {
    Domains used;
    walkFunction(*function, [&](Node& node) { noteDomain(node, used); });
    changes += keepOnly(used, *function);
    usedByModel.insert(used.begin(), used.end());
    usedByModel.insert(function->name().domain);
  }
  if (model.opsets().size() > 1) {
    walk(model.graph(), [&](Node& node) { noteDomain(node, usedByModel); });
    changes += keepOnly(usedByModel, model);
  }
  return changes;
}

} // namespace graft::passes
