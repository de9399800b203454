#include "runtime/shape/value_info.h"

#include "graft/pipeline.h"
#include "runtime/shape/tracker.h"

namespace graft::shape {
namespace {

class TrustedValueInfo final : public Extension {
public:
  std::unique_ptr<Extension> cloneFor(Model&, FunctionRef<Value*(const Value&)>) const override {
    return std::make_unique<TrustedValueInfo>();
  }
};

class UsingValueInfo final : public Pass {
public:
  explicit UsingValueInfo(PassPtr pass) : Pass({.name = "using-value-info"}), pass_(std::move(pass)) {}

  bool isComposite() const override { return true; }

  Result<PassResult> run(Model& model, PassContext& context) const override {
    Extension& trust = model.attach(std::make_unique<TrustedValueInfo>());
    Shapes::of(model).tracker().solver().forgetAll();
    Result<PassResult> result = runPass(*pass_, model, context);
    model.detach(trust);
    if (result && result->replacement)
      if (auto* copy = result->replacement->extension<TrustedValueInfo>()) result->replacement->detach(*copy);
    return result;
  }

private:
  PassPtr pass_;
};

} // namespace

bool usesValueInfo(const Model& model) { return model.extension<TrustedValueInfo>() != nullptr; }

PassPtr usingValueInfo(PassPtr pass) { return std::make_shared<UsingValueInfo>(std::move(pass)); }

} // namespace graft::shape
