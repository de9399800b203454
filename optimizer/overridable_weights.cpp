#include "optimizer/overridable_weights.h"

#include "graft/clone.h"
#include "graft/pipeline.h"
#include "runtime/structural/structural.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::standard {
namespace {

bool isOverridableWeight(const Value* input) {
  return input->initializer() && !input->constant() && input->isUsed();
}

class OverridableWeights final : public Pass {
public:
  explicit OverridableWeights(std::vector<PassPtr> simplifications)
      : Pass({.name = "note-overridable-weights"}), simplifications_(std::move(simplifications)) {}

  bool isComposite() const override { return true; }

  Result<PassResult> run(Model& model, PassContext& context) const override {
    const auto count = std::ranges::count_if(model.graph().inputs(), isOverridableWeight);
    // Under a limit on rewrites, there may be something left to do anyway.
    if (count != 0 && context.logs(LogLevel::Warning) && !context.settings.maxRewrites &&
        wouldGain(model, context.settings))
      context.settings.onDiagnostic(
          {.severity = Severity::Note,
           .message = concat("folding was held back by ", counted(count, "initializer"),
                             " among the inputs, which a caller may override; to make constants of such "
                             "weights, use --passes remove-initializers-from-inputs,default")});
    return PassResult{};
  }

private:
  /// Tries it on a clone, as far as the first change.
  bool wouldGain(const Model& model, const Settings& settings) const {
    const Result<std::unique_ptr<Model>> trial = clone(model);
    if (!trial) return false;
    passes::removeInitializersFromInputs(**trial);
    PassContext quiet({.fastMath = settings.fastMath,
                       .skip = settings.skip,
                       .maxRewrites = 1,
                       .maxFoldGrowth = settings.maxFoldGrowth,
                       .trustDimNames = settings.trustDimNames});
    return std::ranges::any_of(simplifications_, [&](const PassPtr& pass) {
      const Result<PassResult> result = runPass(*pass, **trial, quiet);
      return result && result->changes != 0;
    });
  }

  std::vector<PassPtr> simplifications_;
};

} // namespace

PassPtr noteOverridableWeights(std::vector<PassPtr> simplifications) {
  return std::make_shared<OverridableWeights>(std::move(simplifications));
}

} // namespace graft::standard
