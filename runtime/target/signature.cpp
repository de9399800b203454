#include "runtime/target/signature.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/Hashing.h>

#include <bit>

namespace graft::target {
namespace {

constexpr uint64_t largestReadConstant = 256;

llvm::hash_code hashOf(const Tensor& tensor) {
  if (tensor.elementType() == ElementType::String || tensor.byteSize() > largestReadConstant) return 1;
  const Result<Bytes> bytes = tensor.read();
  if (!bytes) return 1;
  const llvm::ArrayRef data(reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size());
  return llvm::hash_combine_range(data.begin(), data.end());
}

llvm::hash_code hashOf(const Attribute& attribute) {
  if (const auto* number = attribute.get<int64_t>()) return llvm::hash_value(*number);
  if (const auto* number = attribute.get<float>()) return llvm::hash_value(std::bit_cast<uint32_t>(*number));
  if (const auto* text = attribute.get<std::string>()) return llvm::hash_value(*text);
  if (const auto* tensor = attribute.get<Tensor>()) return hashOf(*tensor);
  if (const auto* list = attribute.get<std::vector<int64_t>>())
    return llvm::hash_combine_range(list->begin(), list->end());
  if (const auto* list = attribute.get<std::vector<std::string>>())
    return llvm::hash_combine_range(list->begin(), list->end());
  // Others, such as subgraphs, count as different each time.
  return llvm::hash_value(&attribute);
}

} // namespace

uint64_t signatureOf(const Node& node, Shapes& shapes, bool withProducers) {
  llvm::hash_code hash = llvm::hash_combine(&node.operatorName(), node.graph().opset(), node.inputs().size());
  for (const Attribute& attribute : node.attributes())
    hash = llvm::hash_combine(hash, attribute.name, hashOf(attribute));
  for (const Value* input : node.inputs()) {
    hash = llvm::hash_combine(hash, input ? &shapes.facts(*input) : nullptr, input == node.input(0));
    if (input && input->constant())
      hash = llvm::hash_combine(hash, hashOf(*input->constant()));
    else if (input && input->producer() && withProducers)
      hash = llvm::hash_combine(hash, signatureOf(*input->producer(), shapes, false));
  }
  for (const Value* output : node.outputs())
    hash = llvm::hash_combine(hash, output ? &shapes.facts(*output) : nullptr);
  return hash;
}

} // namespace graft::target
