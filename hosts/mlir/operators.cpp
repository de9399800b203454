#include "operators.h"

#include <mlir/IR/BuiltinTypes.h>

namespace graft::mlir_host {
namespace {

constexpr llvm::StringRef operatorPrefix = "onnx.", torchAttributePrefix = "torch.onnx.";

/// Among its properties or its attributes, since the generic form may have it in either.
mlir::StringAttr stringOf(mlir::Operation* op, llvm::StringRef name) {
  return mlir::dyn_cast_if_present<mlir::StringAttr>(op->getAttr(name));
}

/// Whether an attribute belongs to some compiler, and not to the operator.
bool isDiscardable(llvm::StringRef name) {
  return name == "onnx_node_name" || name == "device" ||
         (name.contains('.') && !name.starts_with(torchAttributePrefix));
}

/// torch-mlir's importer drops the domain, and ONNX Runtime has other operators of these names.
bool isAmbiguous(Op op) {
  return llvm::is_contained({Op::Attention, Op::DequantizeLinear, Op::GatherND, Op::Pad, Op::QLinearConv,
                             Op::QuantizeLinear, Op::RotaryEmbedding, Op::Unique},
                            op);
}

template <class Element, class Read>
std::optional<Attribute::Payload> listOf(mlir::ArrayAttr array, Read read) {
  if (!llvm::all_of(array, llvm::IsaPred<Element>)) return std::nullopt;
  std::vector<decltype(read(Element()))> list;
  for (const Element element : array.getAsRange<Element>())
    list.push_back(read(element));
  return list;
}

int64_t integerOf(mlir::IntegerAttr number) {
  const bool isUnsigned = number.getType().isUnsignedInteger() || number.getType().isInteger(1);
  return (isUnsigned ? number.getValue().zextOrTrunc(64) : number.getValue().sextOrTrunc(64)).getSExtValue();
}

float floatOf(mlir::FloatAttr number) { return static_cast<float>(number.getValueAsDouble()); }

/// onnx-mlir's operations have an operand or a result for each that the schema has, unless that is variadic.
size_t fixedCount(std::span<const OperandSchema> operands) {
  return llvm::count_if(
      operands, [](const OperandSchema& each) { return each.arity != OperandSchema::Arity::Variadic; });
}

} // namespace

std::optional<Spelling> spellingOf(mlir::Operation* op) {
  const llvm::StringRef name = op->getName().getStringRef();
  if (name.starts_with(operatorPrefix)) return Spelling::Onnx;
  const mlir::StringAttr type = name == "torch.operator" ? stringOf(op, "name") : nullptr;
  return type && type.getValue().starts_with(operatorPrefix) ? std::optional(Spelling::Torch) : std::nullopt;
}

Operators::Operators(Types& types, Spelling spelling, std::span<const OpsetImport> opsets,
                     mlir::MLIRContext* context)
    : types_(types),
      spelling_(spelling),
      opsets_(opsets),
      builder_(context),
      none_(spelling == Spelling::Onnx ? "onnx.NoValue" : "torch.constant.none", context),
      yield_(spelling == Spelling::Onnx ? "onnx.Yield" : "torch.operator_terminator", context),
      generic_(spelling == Spelling::Onnx ? "onnx.Custom" : "torch.operator", context) {
  for (const OpsetImport& opset : opsets)
    if (opset.domain.empty()) opset_ = opset.version;
}

// Reading

std::optional<OperatorName> Operators::operatorNamed(llvm::StringRef type) const {
  if (!type.consume_front(operatorPrefix)) return std::nullopt;
  const OperatorName name("", type);
  const bool isStandard = findSchema(name.op, opset_) != nullptr;
  // onnx-mlir's other operations, such as onnx.Return and onnx.UnsqueezeV11, are its own.
  if (spelling_ == Spelling::Onnx) return isStandard ? std::optional(name) : std::nullopt;
  if (isStandard) {
    const bool hasContrib =
        llvm::any_of(opsets_, [](const OpsetImport& each) { return each.domain == "com.microsoft"; });
    return hasContrib && isAmbiguous(name.op) ? std::nullopt : std::optional(name);
  }
  if (opsets_.size() != 2) return std::nullopt;
  return OperatorName(opsets_[opsets_[0].domain.empty() ? 1 : 0].domain, type);
}

std::optional<OperatorName> Operators::operatorOf(mlir::Operation* op) {
  mlir::StringAttr key = op->getName().getIdentifier();
  if (op->getName() == generic_ && spelling_ == Spelling::Onnx) {
    const mlir::StringAttr domain = stringOf(op, "domain_name"), type = stringOf(op, "function_name");
    if (!domain || !type || domain.empty()) return std::nullopt;
    return OperatorName(domain.getValue(), type.getValue());
  }
  if (spelling_ == Spelling::Torch) key = op->getName() == generic_ ? stringOf(op, "name") : nullptr;
  if (!key) return std::nullopt;
  const auto [entry, isNew] = known_.try_emplace(key);
  if (isNew) entry->second = operatorNamed(key.getValue());
  return entry->second;
}

std::optional<Attribute::Payload> Operators::readPayload(mlir::Attribute attribute, AttributeKind expected) {
  if (const auto number = mlir::dyn_cast<mlir::IntegerAttr>(attribute)) return integerOf(number);
  if (const auto number = mlir::dyn_cast<mlir::FloatAttr>(attribute)) return floatOf(number);
  if (const auto text = mlir::dyn_cast<mlir::StringAttr>(attribute)) return text.str();
  if (const auto list = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(attribute)) return list.asArrayRef().vec();
  if (const auto type = mlir::dyn_cast<mlir::TypeAttr>(attribute)) {
    const ElementType element = elementTypeOf(type.getValue());
    return isKnown(element) ? std::optional(static_cast<int64_t>(element)) : std::nullopt;
  }
  if (const auto array = mlir::dyn_cast<mlir::ArrayAttr>(attribute)) {
    if (array.empty() ? expected == AttributeKind::Floats : mlir::isa<mlir::FloatAttr>(array[0]))
      return listOf<mlir::FloatAttr>(array, floatOf);
    if (array.empty() ? expected == AttributeKind::Strings : mlir::isa<mlir::StringAttr>(array[0]))
      return listOf<mlir::StringAttr>(array, [](mlir::StringAttr text) { return text.str(); });
    return listOf<mlir::IntegerAttr>(array, integerOf);
  }
  Tensor tensor = types_.readTensor(attribute);
  return tensor ? std::optional(std::move(tensor)) : std::nullopt;
}

bool Operators::readAttributes(mlir::DictionaryAttr dictionary, Operator& into) {
  if (!dictionary || dictionary.empty()) return true;
  const OpSchema* schema = findSchema(into.name.op, opset_);
  for (const mlir::NamedAttribute attribute : dictionary) {
    llvm::StringRef name = attribute.getName();
    if (spelling_ == Spelling::Torch
            ? !name.consume_front(torchAttributePrefix)
            : isDiscardable(name) || name == "domain_name" || name == "function_name")
      continue;
    const AttributeSchema* declared = schema ? schema->attribute(name) : nullptr;
    std::optional<Attribute::Payload> payload =
        readPayload(attribute.getValue(), declared ? declared->kind : AttributeKind::Undefined);
    if (!payload) return false;
    into.attributes.emplace_back(name, *std::move(payload));
  }
  return true;
}

bool Operators::readsRegions(mlir::Operation* op, const OperatorName& name) {
  const bool hasBody = llvm::is_contained({Op::Loop, Op::Scan, Op::SequenceMap}, name.op);
  if (op->getNumRegions() != (name.op == Op::If ? 2 : hasBody ? 1 : 0)) return false;
  return llvm::all_of(op->getRegions(), [&](mlir::Region& region) {
    if (!region.hasOneBlock() || region.front().empty() || region.front().back().getName() != yield_)
      return false;
    return llvm::all_of(llvm::drop_end(region.front()),
                        [&](mlir::Operation& inner) { return isNone(&inner) || read(&inner); });
  });
}

std::optional<Operator> Operators::read(mlir::Operation* op) {
  const std::optional<OperatorName> name = operatorOf(op);
  if (!name) return std::nullopt;
  // An importer that cannot tell a result's type gives it that of an omitted one.
  const auto isUnderstood = [&](mlir::Value value) {
    if (!types_.isNone(value.getType())) return types_.isUnderstood(value.getType());
    return value.use_empty() || isNone(value.getDefiningOp());
  };
  Operator result{*name};
  if (llvm::all_of(op->getOperands(), isUnderstood) && llvm::all_of(op->getResults(), isUnderstood) &&
      readAttributes(mlir::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute()),
                     result) &&
      readAttributes(op->getRawDictionaryAttrs(), result) &&
      (op->getNumRegions() == 0 || readsRegions(op, *name)))
    return result;
  return std::nullopt;
}

std::string_view Operators::nameOf(mlir::Region& region) const {
  if (region.getParentOp()->getNumRegions() == 1) return "body";
  // torch-mlir sorts them by name.
  return (region.getRegionNumber() == 0) == (spelling_ == Spelling::Onnx) ? "then_branch" : "else_branch";
}

// Writing

Result<mlir::Attribute> Operators::write(const Attribute& attribute, const OperatorName& owner) {
  const mlir::Type signed64 = builder_.getIntegerType(64, /*isSigned=*/true);
  const auto arrayOf = [&](const auto& list, auto write) -> mlir::Attribute {
    return builder_.getArrayAttr(llvm::to_vector_of<mlir::Attribute>(llvm::map_range(list, write)));
  };
  if (const auto* number = attribute.get<int64_t>()) {
    if (spelling_ == Spelling::Torch || owner.op != Op::Cast || attribute.name != "to")
      return builder_.getIntegerAttr(signed64, *number);
    if (const mlir::Type type = types_.write(static_cast<ElementType>(*number), spelling_))
      return mlir::TypeAttr::get(type);
  }
  if (const auto* number = attribute.get<float>()) return builder_.getF32FloatAttr(*number);
  if (const auto* text = attribute.get<std::string>()) return builder_.getStringAttr(*text);
  if (const auto* tensor = attribute.get<Tensor>()) return types_.writeTensor(*tensor, spelling_);
  if (const auto* list = attribute.get<std::vector<float>>()) return builder_.getF32ArrayAttr(*list);
  if (const auto* list = attribute.get<std::vector<std::string>>())
    return arrayOf(*list, [&](const std::string& text) { return builder_.getStringAttr(text); });
  if (const auto* list = attribute.get<std::vector<int64_t>>()) {
    const mlir::Type type = spelling_ == Spelling::Torch ? signed64 : builder_.getI64Type();
    return arrayOf(*list, [&](int64_t number) { return builder_.getIntegerAttr(type, number); });
  }
  return failure("", "MLIR cannot hold the attribute '" + attribute.name + "' of a new " + owner.str());
}

Result<mlir::Type> Operators::typeOf(const host::NewValue& value) {
  if (!value.facts) return types_.writeNone(spelling_);
  const mlir::Type old = value.replaces ? valueOf(value.replaces).getType() : mlir::Type();
  if (old && types_.read(old).shape) return old;
  const Type inferred = value.facts->toType();
  if (const mlir::Type type = types_.write(inferred, spelling_)) return type;
  if (old) return old;
  return failure("", "MLIR has no type for a new value of " + inferred.str());
}

void Operators::setOperator(mlir::OperationState& state, const OperatorName& name) const {
  mlir::Builder builder = builder_;
  if (spelling_ == Spelling::Torch) {
    state.addAttribute("name", builder.getStringAttr(operatorPrefix + llvm::StringRef(name.type)));
  } else if (name.domain.empty()) {
    state.name = {(operatorPrefix + llvm::StringRef(name.type)).str(), builder.getContext()};
  } else {
    state.addAttribute("domain_name", builder.getStringAttr(name.domain));
    state.addAttribute("function_name", builder.getStringAttr(name.type));
  }
}

Result<mlir::Operation*> Operators::create(mlir::OpBuilder& builder, const host::NewNode& node) {
  llvm::SmallVector<mlir::Location, 8> locations;
  for (const host::Handle origin : node.origins)
    locations.push_back(operationOf(origin)->getLoc());
  if (locations.empty()) locations.push_back(builder.getBlock()->getParentOp()->getLoc());
  mlir::OperationState state(builder.getFusedLoc(locations), generic_);
  setOperator(state, node.name);

  const bool isConstant = node.name.op == Op::Constant;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.kind() == AttributeKind::Graph) {
      state.addRegion();
      continue;
    }
    GRAFT_ASSIGN(const mlir::Attribute written, write(attribute, node.name));
    state.addAttribute(
        spelling_ == Spelling::Torch ? torchAttributePrefix.str() + attribute.name : attribute.name, written);
  }
  for (const host::Handle origin : isConstant ? host::Handles() : node.origins)
    for (const mlir::NamedAttribute attribute : operationOf(origin)->getRawDictionaryAttrs())
      if (isDiscardable(attribute.getName()) && !state.attributes.get(attribute.getName()))
        state.attributes.append(attribute);

  for (const host::NewValue& output : node.outputs) {
    GRAFT_ASSIGN(state.types.emplace_back(), typeOf(isConstant ? host::NewValue{output.facts} : output));
  }
  for (const host::Handle input : node.inputs)
    state.operands.push_back(valueOf(input));
  if (const OpSchema* schema = spelling_ == Spelling::Onnx ? findSchema(node.name.op, opset_) : nullptr) {
    state.operands.resize(std::max(state.operands.size(), fixedCount(schema->inputs)));
    while (state.types.size() < fixedCount(schema->outputs))
      state.types.push_back(types_.writeNone(spelling_));
  }
  if (llvm::is_contained(state.operands, mlir::Value()))
    std::ranges::replace(state.operands, mlir::Value(), createNone(builder, state.location));
  return builder.create(state);
}

Result<mlir::Block*> Operators::createBody(mlir::Region& region, std::span<const host::NewValue> inputs) {
  mlir::Block& block = region.emplaceBlock();
  for (const host::NewValue& input : inputs) {
    GRAFT_ASSIGN(const mlir::Type type, typeOf(input));
    block.addArgument(type, region.getLoc());
  }
  mlir::OpBuilder::atBlockEnd(&block).create(mlir::OperationState(region.getLoc(), yield_));
  return &block;
}

mlir::Value Operators::createNone(mlir::OpBuilder& builder, mlir::Location location) {
  mlir::OperationState state(location, none_);
  state.addTypes(types_.writeNone(spelling_));
  if (spelling_ == Spelling::Onnx) state.addAttribute("value", builder.getUnitAttr());
  return builder.create(state)->getResult(0);
}

mlir::Value Operators::createCast(mlir::OpBuilder& builder, mlir::Value value, mlir::Type type) {
  mlir::OperationState state(value.getLoc(), generic_);
  setOperator(state, Op::Identity);
  state.addOperands(value);
  state.addTypes(type);
  return builder.create(state)->getResult(0);
}

} // namespace graft::mlir_host
