// Every list is written with its length or an end mark, so that no two nodes can run together into the same
// words.
#include "runtime/structural/signature.h"

#include "runtime/schema/traits.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace graft::passes {
namespace {

enum class Operand : uint8_t { Omitted, Outer, Local, Constant };

constexpr uint64_t endOfNodes = 0;
constexpr uint64_t referenceMark = UINT64_MAX;

uint64_t operandWord(Operand kind, uint32_t number) {
  return uint64_t{number} << 2 | static_cast<uint64_t>(kind);
}

bool repeatsDefault(const Node& node, const Attribute& attribute) {
  if (const OpSchema* schema = node.schema()) {
    const AttributeSchema* declared = schema->attribute(attribute.name);
    if (!declared || !declared->hasDefault) return false;
    if (const auto* integer = attribute.get<int64_t>())
      return std::ranges::equal(declared->defaultInts, std::span(integer, 1));
    const std::optional<Attribute> fallback = Attribute::defaultOf(*declared);
    return fallback && attribute.hasSamePayload(*fallback);
  }
  const Function* callee = node.callee();
  return callee && std::ranges::any_of(callee->parameters, [&](const Attribute& parameter) {
           return parameter.name == attribute.name && attribute.hasSamePayload(parameter);
         });
}

/// Before opset 7 an attribute makes the second operand alone broadcast. With three operands, order changes
/// rounding.
bool commutes(const Node& node) {
  return node.inputs().size() == 2 && hasTrait(node.op(), Trait::Commutative) && node.attributes().empty();
}

} // namespace

SignatureWriter::SignatureWriter(const Model& model, int64_t sizeLimit)
    : model_(model), sizeLimit_(sizeLimit), constantNumbers_(model.valueIdLimit()) {}

bool SignatureWriter::write(const Node& node, llvm::SmallVectorImpl<uint64_t>& words) {
  words_ = &words;
  if (!locals_.empty()) locals_.shrink_and_clear();
  return writeNode(node);
}

bool SignatureWriter::writeNode(const Node& node) {
  // The model keeps one copy of each operator's name.
  words_->push_back(reinterpret_cast<uintptr_t>(&node.operatorName()));
  // However its attribute spells it, a Constant is its tensor.
  const Tensor* constant = node.is(Op::Constant) && node.output() ? node.output()->constant() : nullptr;
  words_->push_back(node.outputs().size() << 1 | (constant != nullptr));
  if (constant) return writeTensor(*constant);

  if (node.outputs().size() > 1 || !node.output())
    for (const Value* output : node.outputs())
      words_->push_back(output != nullptr);
  writeInputs(node);
  return writeAttributes(node);
}

void SignatureWriter::writeInputs(const Node& node) {
  std::span<Value* const> inputs = node.inputs();
  while (!inputs.empty() && !inputs.back())
    inputs = inputs.first(inputs.size() - 1);
  words_->push_back(inputs.size());
  for (const Value* input : inputs)
    words_->push_back(wordFor(input));
  if (inputs.size() == 2 && words_->end()[-2] > words_->back() && commutes(node))
    std::swap(words_->end()[-2], words_->back());
}

bool SignatureWriter::writeAttributes(const Node& node) {
  llvm::SmallVector<const Attribute*, 8> attributes;
  for (const Attribute& attribute : node.attributes())
    if (!repeatsDefault(node, attribute)) attributes.push_back(&attribute);
  if (attributes.size() > 1) std::ranges::sort(attributes, {}, &Attribute::name);
  words_->push_back(attributes.size());
  return std::ranges::all_of(attributes, [&](const Attribute* attribute) {
    writeText(attribute->name);
    return writePayload(*attribute);
  });
}

bool SignatureWriter::writePayload(const Attribute& attribute) {
  if (const auto* reference = attribute.get<AttributeReference>()) {
    words_->push_back(referenceMark);
    writeText(reference->parameter);
    return true;
  }
  words_->push_back(static_cast<uint64_t>(attribute.kind()));
  switch (attribute.kind()) {
  case AttributeKind::Int: words_->push_back(*attribute.get<int64_t>()); return true;
  case AttributeKind::Float: words_->push_back(std::bit_cast<uint32_t>(*attribute.get<float>())); return true;
  case AttributeKind::String: writeText(*attribute.get<std::string>()); return true;
  case AttributeKind::Ints:
    writeBytes(std::as_bytes(std::span(*attribute.get<std::vector<int64_t>>())));
    return true;
  case AttributeKind::Floats:
    writeBytes(std::as_bytes(std::span(*attribute.get<std::vector<float>>())));
    return true;
  case AttributeKind::Strings:
    words_->push_back(attribute.get<std::vector<std::string>>()->size());
    for (const std::string& text : *attribute.get<std::vector<std::string>>())
      writeText(text);
    return true;
  case AttributeKind::Tensor: return writeTensor(*attribute.get<Tensor>());
  case AttributeKind::Graph: return writeGraph(**attribute.get<Graph*>());
  default: return false;
  }
}

bool SignatureWriter::writeTensor(const Tensor& tensor) {
  if (tensor.elementCount() > sizeLimit_) return false;
  words_->push_back(tensorNumbers_.numberOf(tensor));
  return true;
}

bool SignatureWriter::writeGraph(const Graph& graph) {
  words_->push_back(graph.inputs().size());
  for (const Value* input : graph.inputs())
    if (input->isInitializer() || !defineLocal(input)) return false;
  for (const Node& node : graph.nodes()) {
    // Its users spell out its contents.
    if (node.output() && isComparedByContents(*node.output())) continue;
    if (!writeNode(node) ||
        !std::ranges::all_of(node.outputs(), [&](const Value* output) { return defineLocal(output); }))
      return false;
  }
  words_->append({endOfNodes, graph.outputs().size()});
  for (const Value* output : graph.outputs())
    words_->push_back(wordFor(output));
  return true;
}

void SignatureWriter::writeBytes(std::span<const std::byte> bytes) {
  words_->push_back(bytes.size());
  const size_t start = words_->size();
  words_->resize(start + (bytes.size() + sizeof(uint64_t) - 1) / sizeof(uint64_t));
  if (!bytes.empty()) std::memcpy(words_->data() + start, bytes.data(), bytes.size());
}

bool SignatureWriter::defineLocal(const Value* value) {
  if (!value) return true;
  locals_.try_emplace(value, locals_.size());
  return model_.allowsAbsorbing(*value);
}

bool SignatureWriter::isComparedByContents(const Value& value) const {
  const Tensor* constant = value.constant();
  return constant && constant->elementCount() <= sizeLimit_ && model_.allowsAbsorbing(value);
}

uint64_t SignatureWriter::wordFor(const Value* value) {
  if (!value) return operandWord(Operand::Omitted, 0);
  if (value->constant() && value->id() < constantNumbers_.size()) {
    uint32_t& number = constantNumbers_[value->id()];
    if (number == 0 && isComparedByContents(*value)) number = 1 + tensorNumbers_.numberOf(*value->constant());
    if (number != 0) return operandWord(Operand::Constant, number);
  }
  if (const auto local = locals_.find(value); local != locals_.end())
    return operandWord(Operand::Local, local->second);
  return operandWord(Operand::Outer, value->id());
}

} // namespace graft::passes
