#include "runtime/verify/alignment.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::verification {
namespace {

struct Alignments final : Extension {
  std::unique_ptr<Extension> cloneFor(Model& /*clone*/,
                                      FunctionRef<Value*(const Value&)> /*counterpart*/) const override {
    return std::make_unique<Alignments>(*this);
  }

  /// In the order of the passes.
  std::vector<Alignment> list;
};

llvm::ArrayRef<Alignment> alignmentsOf(const Model& model, size_t skipped = 0) {
  const auto* recorded = model.extension<Alignments>();
  if (!recorded || recorded->list.size() < skipped) return {};
  return llvm::ArrayRef(recorded->list).drop_front(skipped);
}

Status restoreNames(Model& model, llvm::ArrayRef<Alignment> alignments) {
  for (const Alignment& each : llvm::reverse(alignments))
    if (each.restoreNames) GRAFT_TRY(each.restoreNames(model));
  return {};
}

} // namespace

void recordAlignment(Model& model, Alignment alignment) {
  auto* recorded = model.extension<Alignments>();
  if (!recorded) recorded = &model.attach(std::make_unique<Alignments>());
  recorded->list.push_back(std::move(alignment));
}

Status align(Model& model, const Model& original, const Model& result) {
  for (const Alignment& missed : alignmentsOf(result, alignmentsOf(model).size()))
    if (missed.adaptOriginal) GRAFT_TRY(missed.adaptOriginal(model));
  // Each alignment goes by the names that the model had in its own time.
  const llvm::ArrayRef<Alignment> all = alignmentsOf(result, alignmentsOf(original).size());
  GRAFT_TRY(restoreNames(model, all));
  for (const Alignment& each : all) {
    if (each.restrictBoth) GRAFT_TRY(each.restrictBoth(model));
    if (each.restoreNames) GRAFT_TRY(each.adaptOriginal(model));
  }
  return restoreNames(model, all);
}

} // namespace graft::verification
