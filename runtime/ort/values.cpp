#include "runtime/ort/values.h"

#include "runtime/support/text.h"

#include <algorithm>

namespace graft::ort {
namespace {

/// The C API numbers its types as ONNX does, but for these, which it took up in another order.
constexpr std::pair<ElementType, int> renumberedTypes[] = {
    {ElementType::UInt2, 24}, {ElementType::Int2, 25}, {ElementType::Float8E8M0, 26}};

Result<ONNXTensorElementDataType> toOrtType(ElementType type) {
  if (!isKnown(type) || bitWidth(type) == 6)
    return failure("", concat("tensors of ", nameOf(type), " are not supported"));
  for (const auto [own, number] : renumberedTypes)
    if (own == type) return static_cast<ONNXTensorElementDataType>(number);
  return static_cast<ONNXTensorElementDataType>(type);
}

ElementType toElementType(ONNXTensorElementDataType type) {
  for (const auto [own, number] : renumberedTypes)
    if (number == static_cast<int>(type)) return own;
  return static_cast<ElementType>(type);
}

Result<std::byte*> dataOf(OrtValue& value) {
  void* data = nullptr;
  GRAFT_TRY(checked(api().GetTensorMutableData(&value, &data)));
  return static_cast<std::byte*>(data);
}

Status fillStrings(OrtValue& value, std::span<const std::string> strings) {
  for (size_t i = 0; i < strings.size(); ++i) {
    char* buffer = nullptr;
    GRAFT_TRY(checked(api().GetResizedStringTensorElementBuffer(&value, i, strings[i].size(), &buffer)));
    std::copy(strings[i].begin(), strings[i].end(), buffer);
  }
  return {};
}

Result<std::vector<std::string>> readStrings(const OrtValue& value, size_t count) {
  std::vector<std::string> strings(count);
  for (size_t i = 0; i < count; ++i) {
    size_t length = 0;
    GRAFT_TRY(checked(api().GetStringTensorElementLength(&value, i, &length)));
    strings[i].resize(length);
    GRAFT_TRY(checked(api().GetStringTensorElement(&value, length, i, strings[i].data())));
  }
  return strings;
}

Result<Owned<OrtValue>> tensorToValue(const Tensor& tensor) {
  GRAFT_ASSIGN(const auto type, toOrtType(tensor.elementType()));
  GRAFT_ASSIGN(auto value, create<OrtValue>(api().CreateTensorAsOrtValue, library()->allocator,
                                            tensor.dims().data(), tensor.rank(), type));
  GRAFT_TRY(copyInto(*value, tensor));
  return value;
}

Result<Tensor> toTensor(OrtValue& value) {
  GRAFT_ASSIGN(const auto info, create<OrtTensorTypeAndShapeInfo>(api().GetTensorTypeAndShape, &value));
  ONNXTensorElementDataType ortType{};
  size_t rank = 0;
  size_t count = 0;
  GRAFT_TRY(checked(api().GetTensorElementType(info.get(), &ortType)));
  GRAFT_TRY(checked(api().GetDimensionsCount(info.get(), &rank)));
  GRAFT_TRY(checked(api().GetTensorShapeElementCount(info.get(), &count)));
  std::vector<int64_t> dims(rank);
  GRAFT_TRY(checked(api().GetDimensions(info.get(), dims.data(), rank)));

  const ElementType type = toElementType(ortType);
  if (type == ElementType::String) {
    GRAFT_ASSIGN(auto strings, readStrings(value, count));
    return Tensor(dims, std::move(strings));
  }
  const std::optional<uint64_t> size = Tensor::byteSizeOf(type, dims);
  if (!isKnown(type) || !size) return failure("", "the type of a result is not supported");
  GRAFT_ASSIGN(const std::byte* data, dataOf(value));
  return Tensor(type, dims, Bytes::copyOf({data, *size}));
}

Status appendTensors(OrtValue& value, std::vector<Tensor>& tensors) {
  int isTensor = 0;
  GRAFT_TRY(checked(api().IsTensor(&value, &isTensor)));
  if (isTensor) {
    GRAFT_ASSIGN(Tensor tensor, toTensor(value));
    tensors.push_back(std::move(tensor));
    return {};
  }
  size_t count = 0;
  GRAFT_TRY(checked(api().GetValueCount(&value, &count)));
  for (size_t i = 0; i < count; ++i) {
    GRAFT_ASSIGN(const auto element,
                 create<OrtValue>(api().GetValue, &value, static_cast<int>(i), library()->allocator));
    GRAFT_TRY(appendTensors(*element, tensors));
  }
  return {};
}

} // namespace

Status copyInto(OrtValue& value, const Tensor& tensor) {
  if (tensor.elementType() == ElementType::String) return fillStrings(value, tensor.strings());
  GRAFT_ASSIGN(const Bytes bytes, tensor.read());
  GRAFT_ASSIGN(std::byte * target, dataOf(value));
  std::copy(bytes.begin(), bytes.end(), target);
  return {};
}

Result<Owned<OrtValue>> toValue(const Datum& datum) {
  if (datum.kind == Datum::Kind::Tensor) return tensorToValue(datum.tensor());
  if (datum.tensors.empty()) return failure("", "an empty sequence is not supported as an input");
  std::vector<Owned<OrtValue>> owned;
  std::vector<const OrtValue*> elements;
  for (const Tensor& tensor : datum.tensors) {
    GRAFT_ASSIGN(owned.emplace_back(), tensorToValue(tensor));
    elements.push_back(owned.back().get());
  }
  return create<OrtValue>(api().CreateValue, elements.data(), elements.size(), ONNX_TYPE_SEQUENCE);
}

Result<Datum> toDatum(OrtValue& value) {
  Datum datum;
  int hasValue = 0;
  GRAFT_TRY(checked(api().HasValue(&value, &hasValue)));
  if (!hasValue) return datum;
  int isTensor = 0;
  GRAFT_TRY(checked(api().IsTensor(&value, &isTensor)));
  datum.kind = isTensor ? Datum::Kind::Tensor : Datum::Kind::Sequence;
  GRAFT_TRY(appendTensors(value, datum.tensors));
  return datum;
}

} // namespace graft::ort
