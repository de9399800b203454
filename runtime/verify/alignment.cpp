#include "runtime/verify/alignment.h"

#include <llvm/ADT/ArrayRef.h>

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

} // namespace

void recordAlignment(Model& model, Alignment alignment) {
  auto* recorded = model.extension<Alignments>();
  if (!recorded) recorded = &model.attach(std::make_unique<Alignments>());
  recorded->list.push_back(std::move(alignment));
}

Status align(Model& model, const Model& original, const Model& result) {
  for (const Alignment& missed : alignmentsOf(result, alignmentsOf(model).size()))
    if (missed.adaptOriginal) GRAFT_TRY(missed.adaptOriginal(model));
  for (const Alignment& each : alignmentsOf(result, alignmentsOf(original).size()))
    if (each.restrictBoth) GRAFT_TRY(each.restrictBoth(model));
  return {};
}

} // namespace graft::verification
