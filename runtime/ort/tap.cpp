#include "runtime/ort/tap.h"

#include "graft/builder.h"
#include "runtime/ort/values.h"

namespace graft::ort {
namespace {

constexpr const char* tapDomain = "graft.tap";
constexpr const char* tapType = "Tap";
constexpr const char* tagAttribute = "tag";

struct Kernel {
  Status compute(OrtKernelContext* context) const {
    const OrtValue* input = nullptr;
    GRAFT_TRY(checked(api().KernelContext_GetInput(context, 0, &input)));
    // The C API has no way to read a constant value's data.
    GRAFT_ASSIGN(const Datum given, toDatum(const_cast<OrtValue&>(*input)));
    const Tensor result = tap(tag, given.tensor());
    OrtValue* output = nullptr;
    GRAFT_TRY(
        checked(api().KernelContext_GetOutput(context, 0, result.dims().data(), result.rank(), &output)));
    return copyInto(*output, result);
  }

  const Tap& tap;
  int64_t tag = 0;
};

} // namespace

Value& insertTap(Builder place, Value& value, int64_t tag) {
  place.graph().importOpset(tapDomain, 1);
  return *place.value({tapDomain, tapType}, {&value}, {{tagAttribute, tag}});
}

TapOperator::TapOperator(Tap tap) : OrtCustomOp{}, tap_(std::move(tap)) {
  version = apiVersion;
  GetName = [](const OrtCustomOp*) { return tapType; };
  GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
  GetInputTypeCount = GetOutputTypeCount = [](const OrtCustomOp*) { return size_t{1}; };
  GetInputType =
      GetOutputType = [](const OrtCustomOp*, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
  GetInputCharacteristic =
      GetOutputCharacteristic = [](const OrtCustomOp*, size_t) { return INPUT_OUTPUT_REQUIRED; };
  GetInputMemoryType = [](const OrtCustomOp*, size_t) { return OrtMemTypeDefault; };
  CreateKernelV2 = [](const OrtCustomOp* self, const OrtApi*, const OrtKernelInfo* info, void** made) {
    auto kernel = std::make_unique<Kernel>(static_cast<const TapOperator*>(self)->tap_);
    OrtStatus* status = api().KernelInfoGetAttribute_int64(info, tagAttribute, &kernel->tag);
    *made = status ? nullptr : kernel.release();
    return status;
  };
  KernelComputeV2 = [](void* kernel, OrtKernelContext* context) {
    const Status status = static_cast<const Kernel*>(kernel)->compute(context);
    return status ? nullptr : api().CreateStatus(ORT_FAIL, status.error().message.c_str());
  };
  KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
}

Status TapOperator::addTo(OrtSessionOptions& options) {
  if (!domain_) {
    GRAFT_ASSIGN(domain_, create<OrtCustomOpDomain>(api().CreateCustomOpDomain, tapDomain));
    GRAFT_TRY(checked(api().CustomOpDomain_Add(domain_.get(), this)));
  }
  return checked(api().AddCustomOpDomain(&options, domain_.get()));
}

} // namespace graft::ort
