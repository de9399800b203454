// The rare operators that have no shape function go to libonnx's.
#include "runtime/onnx/libonnx.h"

#include "runtime/io/messages.h"
#include "runtime/shape/inference.h"
#include "runtime/support/text.h"

namespace graft::shape {
namespace {

/// Symbolic dims cross as names, and come back if the operator hands them on.
class DimNames {
public:
  Type typeOf(const Facts& facts) {
    Type type = facts.toType();
    for (size_t axis = 0; axis < facts.dims.size(); ++axis)
      if (!facts.dims[axis].isStatic())
        dims_[(*type.shape)[axis].name = concat("dim ", dims_.size())] = facts.dims[axis];
    return type;
  }

  Dim dimOf(const DeclaredDim& dim) const {
    const auto found = dims_.find(dim.name);
    return found == dims_.end() ? Dim::unknown() : found->second;
  }

private:
  llvm::StringMap<Dim> dims_;
};

std::string smallData(const Value& value, const Facts& facts) {
  if (!value.constant() || facts.elements.empty()) return "";
  Result<std::string> bytes = io::encodeTensor(*value.constant(), value.name());
  return bytes ? *std::move(bytes) : "";
}

} // namespace

void inferWithLibonnx(Inference& call) {
  const Node& node = call.node();
  if (node.hasReferenceAttribute() || !node.isLive()) return;
  DimNames names;
  std::vector<libonnx::InferenceInput> inputs;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const Value* value = node.input(i);
    if (!value) continue;
    // Some of its functions crash on an input without a type.
    const Facts& facts = call.input(i);
    if (facts.kind == Type::Kind::Unspecified) return;
    inputs.push_back(
        {std::string(value->name()), io::encodeType(names.typeOf(facts)), smallData(*value, facts)});
  }
  const Result<std::string> encoded = io::encodeNode(node);
  if (!encoded) return;
  const auto outputs = libonnx::inferNode(*encoded, node.graph().opset(node.operatorName().domain), inputs);
  for (size_t i = 0; outputs && i < outputs->size(); ++i)
    if (const Result<Type> type = io::decodeType((*outputs)[i]);
        type && type->kind != Type::Kind::Unspecified)
      call.setFacts(i,
                    call.store().declared(*type, [&](const DeclaredDim& dim) { return names.dimOf(dim); }));
}

} // namespace graft::shape
