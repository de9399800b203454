#include "runtime/fold/evaluation.h"

#include "runtime/fold/deferred.h"
#include "runtime/ops/record.h"

#include <cstring>

namespace graft::fold {
namespace {

bool inputsFit(const OpSchema& schema, std::span<const Tensor> inputs) {
  if (std::ssize(inputs) < schema.minInputs || std::ssize(inputs) > schema.maxInputs) return false;
  for (size_t position = 0; position < inputs.size(); ++position) {
    const OperandSchema& operand = *schema.inputAt(position);
    const Tensor& tensor = inputs[position];
    if (!tensor) {
      if (operand.arity != OperandSchema::Arity::Optional) return false;
      continue;
    }
    if (!operand.allows(tensor.elementType()) || !areReasonable(tensor.dims())) return false;
    for (size_t earlier = 0; earlier < std::min(position, schema.inputs.size()); ++earlier) {
      if (inputs[earlier] && inputs[earlier].elementType() != tensor.elementType() && operand.homogeneous &&
          schema.inputs[earlier].typeVariable == operand.typeVariable)
        return false;
    }
  }
  return true;
}

bool attributesFit(const OpSchema& schema, std::span<const Attribute> attributes) {
  std::ptrdiff_t required = 0;
  for (const Attribute& attribute : attributes) {
    const AttributeSchema* expected = schema.attribute(attribute.name);
    if (!expected || attribute.isReference() || attribute.kind() != expected->kind) return false;
    required += expected->required ? 1 : 0;
  }
  return required == std::count_if(schema.attributes.begin(), schema.attributes.end(),
                                   [](const AttributeSchema& attribute) { return attribute.required; });
}

/// What a result takes at least. A string's characters are counted once they are known.
std::optional<uint64_t> leastBytesOf(ElementType type, StaticDims dims) {
  if (!isKnown(type) || !areReasonable(dims)) return std::nullopt;
  const auto count = static_cast<uint64_t>(product(dims));
  return type == ElementType::String ? count : (count * bitWidth(type) + 7) / 8;
}

/// A run of a tensor's elements, without copying them. No tensor if that cannot be done.
Tensor partOf(const Tensor& tensor, int64_t begin, StaticDims dims) {
  const uint64_t bits = bitWidth(tensor.elementType());
  const uint64_t offset = begin * bits, length = product(dims) * bits;
  if (bits == 0 || offset % 8 != 0 || length % 8 != 0 || tensor.isDeferred()) return {};
  if (const FileRange* range = tensor.fileRange())
    return {tensor.elementType(), dims, FileRange{range->file, range->offset + offset / 8, length / 8}};
  auto bytes = tensor.read(offset / 8, length / 8);
  return bytes ? Tensor(tensor.elementType(), dims, *std::move(bytes)) : Tensor();
}

} // namespace

bool Application::fitsSchema() const {
  const auto outputs = static_cast<int64_t>(outputCount);
  return !schema->deprecated && outputs >= schema->minOutputs && outputs <= schema->maxOutputs &&
         inputsFit(*schema, inputs) && attributesFit(*schema, attributes);
}

std::optional<std::vector<Tensor>> Evaluation::run() {
  if (!ops::recordOf(op()).fold(*this) || spoiled_ || outputs_.size() != outputCount()) return std::nullopt;
  return std::move(outputs_);
}

const Attribute* Evaluation::attribute(std::string_view name) const {
  for (const Attribute& candidate : application_.attributes)
    if (candidate.name == name) return &candidate;
  return nullptr;
}

ElementType Evaluation::typeAttribute(std::string_view name, ElementType fallback) const {
  const int64_t number = integer(name);
  if (number < 0 || number >= elementTypeCount) return ElementType::Undefined;
  const ElementType named = number == 0 ? fallback : static_cast<ElementType>(number);
  return application_.schema->outputs[0].allows(named) ? named : ElementType::Undefined;
}

std::optional<int64_t> Evaluation::axis() const {
  return fromFront(integer("axis", INT64_MAX), std::ssize(dims()));
}

std::optional<Ints> Evaluation::list(std::string_view name) {
  if (attribute(name)) return toInts(integers(name));
  const std::optional<size_t> position = inputNamed(name);
  if (position && input(*position).rank() == 1 && isInteger(input(*position).elementType()))
    return elements(*position);
  spoiled_ |= position.has_value();
  return std::nullopt;
}

Ints Evaluation::elements(size_t position) {
  Ints numbers(input(position).elementCount());
  loadNumbers(input(position).elementType(), lanes(position), numbers.size(), numbers.data());
  return numbers;
}

const std::byte* Evaluation::lanes(size_t position) {
  if (lanes_.empty()) lanes_.resize(inputs().size());
  Bytes& lanes = lanes_[position];
  const Tensor& tensor = inputs()[position];
  if (!lanes.empty()) return lanes.data();
  const ElementType elementType = tensor.elementType();
  if (elementType == ElementType::String) {
    lanes = lanesOf(tensor.strings());
  } else if (auto raw = tensor.read()) {
    lanes = isPacked(elementType) ? unpack(elementType, *raw, tensor.elementCount()) : *std::move(raw);
  } else {
    spoiled_ = true;
    readStatus_ = raw.status();
    lanes = Bytes::make(tensor.elementCount() * laneWidth(elementType), [](std::span<std::byte> zeros) {
      std::fill(zeros.begin(), zeros.end(), std::byte{});
    });
  }
  return lanes.data();
}

bool Evaluation::canAfford(ElementType type, StaticDims dims) const {
  const auto size = leastBytesOf(type, dims);
  return size && *size <= bytesLeft_;
}

bool Evaluation::give(Tensor tensor) {
  if (!tensor || tensor.byteSize() > bytesLeft_) return false;
  bytesLeft_ -= tensor.byteSize();
  outputs_.push_back(std::move(tensor));
  return true;
}

bool Evaluation::giveReshaped(StaticDims dims) {
  return areReasonable(dims) && product(dims) == input(0).elementCount() && give(input(0).reshaped(dims));
}

bool Evaluation::giveView(StaticDims dims, const View& view) {
  if (view.size() != 0 && view.isContiguous()) {
    if (view.size() == input(0).elementCount()) return giveReshaped(dims);
    if (Tensor part = partOf(input(0), view.offset(), dims)) return give(std::move(part));
  }
  return produce(type(), dims, [&](std::byte* target) { view.copyAll(lanes(0), laneWidth(type()), target); });
}

bool Evaluation::produce(ElementType type, StaticDims dims, Fill fill) {
  return produce(type, dims, false, [&](std::byte* target) {
    fill(target);
    return true;
  });
}

bool Evaluation::produceChecked(ElementType type, StaticDims dims, CheckedFill fill) {
  return produce(type, dims, true, fill);
}

bool Evaluation::produce(ElementType type, StaticDims dims, bool canFail, CheckedFill fill) {
  const auto size = leastBytesOf(type, dims);
  if (spoiled_ || !size || *size > bytesLeft_) return false;
  const bool defers = shouldDefer(type, *size);
  Bytes result;
  if (canFail || !defers) {
    bool defined = true;
    result = Bytes::make(product(dims) * laneWidth(type), [&](std::span<std::byte> target) {
      defined = target.empty() || fill(target.data());
    });
    if (!defined || spoiled_) return false;
  }
  if (defers) return give(Tensor(type, dims, defer(application_, *size)));
  if (type == ElementType::String) return give(stringsFrom(dims, result));
  return give(Tensor(type, dims, isPacked(type) ? pack(type, result) : std::move(result)));
}

bool Evaluation::shouldDefer(ElementType type, uint64_t byteSize) const {
  return mode_ == Mode::MayDefer && outputCount() == 1 && type != ElementType::String &&
         isWorthDeferring(inputs(), byteSize);
}

Tensor Evaluation::stringsFrom(StaticDims dims, const Bytes& lanes) const {
  uint64_t characters = 0;
  for (StringLane lane : lanes.as<StringLane>())
    characters += lane->size();
  if (characters > bytesLeft_) return {};
  std::vector<std::string> strings;
  strings.reserve(product(dims));
  for (StringLane lane : lanes.as<StringLane>())
    strings.push_back(*lane);
  return {dims, std::move(strings)};
}

} // namespace graft::fold
