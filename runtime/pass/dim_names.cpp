#include "runtime/pass/dim_names.h"

#include "graft/model.h"

namespace graft {
namespace {

class TrustedDimNames final : public Extension {
public:
  std::unique_ptr<Extension> cloneFor(Model&, FunctionRef<Value*(const Value&)>) const override {
    return std::make_unique<TrustedDimNames>();
  }
};

} // namespace

bool trustsDimNames(const Model& model) { return model.extension<TrustedDimNames>() != nullptr; }

void setTrustsDimNames(Model& model, bool trusts) {
  if (trusts == trustsDimNames(model)) return;
  if (trusts)
    model.attach(std::make_unique<TrustedDimNames>());
  else
    model.detach(*model.extension<TrustedDimNames>());
  // The inputs' types now mean something else. Declaring them again tells the listeners.
  for (Value* input : model.graph().inputs()) {
    if (!input->type()) continue;
    Type type = *input->type();
    input->setType(std::nullopt);
    input->setType(std::move(type));
  }
}

} // namespace graft
