#include "types.h"

#include <llvm/ADT/StringExtras.h>

#include <cstring>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/DialectResourceBlobManager.h>

namespace graft::mlir_host {
namespace {

using enum ElementType;

/// onnx-mlir leaves out the `s` of signed integers.
constexpr std::pair<ElementType, llvm::StringRef> elementNames[] = {{Float, "f32"},
                                                                    {Double, "f64"},
                                                                    {Float16, "f16"},
                                                                    {BFloat16, "bf16"},
                                                                    {Bool, "i1"},
                                                                    {Int4, "si4"},
                                                                    {Int8, "si8"},
                                                                    {Int16, "si16"},
                                                                    {Int32, "si32"},
                                                                    {Int64, "si64"},
                                                                    {UInt4, "ui4"},
                                                                    {UInt8, "ui8"},
                                                                    {UInt16, "ui16"},
                                                                    {UInt32, "ui32"},
                                                                    {UInt64, "ui64"},
                                                                    {Float8E4M3FN, "f8E4M3FN"},
                                                                    {Float8E4M3FNUZ, "f8E4M3FNUZ"},
                                                                    {Float8E5M2, "f8E5M2"},
                                                                    {Float8E5M2FNUZ, "f8E5M2FNUZ"},
                                                                    {Complex64, "complex<f32>"},
                                                                    {Complex128, "complex<f64>"}};

ElementType elementNamed(llvm::StringRef text) {
  for (const auto& [type, name] : elementNames)
    if (text == name || (name.starts_with("si") && text == name.drop_front())) return type;
  return Undefined;
}

/// Empty if it has none.
std::string textOf(ElementType type, Spelling spelling) {
  for (const auto& [each, name] : elementNames)
    if (each == type)
      return name.drop_front(spelling == Spelling::Onnx && name.starts_with("si") ? 1 : 0).str();
  return "";
}

std::string textOf(mlir::Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

/// Torch's types lack their "!torch.", as they do within a list. Empty if there is no such type.
std::string textOf(const Type& type, Spelling spelling) {
  const bool isTorch = spelling == Spelling::Torch;
  if (type.kind == Type::Kind::Sequence && type.contained) {
    const std::string item = textOf(*type.contained, spelling);
    return item.empty() ? "" : (isTorch ? "list<" : "!onnx.Seq<") + item + ">";
  }
  const std::string element = textOf(type.elementType, spelling);
  if (!type.isTensor() || element.empty()) return "";
  if (!type.shape) return (isTorch ? "vtensor<*," : "tensor<*x") + element + ">";
  std::vector<std::string> dims;
  for (const DeclaredDim& dim : *type.shape)
    dims.push_back(dim.size ? std::to_string(*dim.size) : "?");
  if (isTorch) return "vtensor<[" + llvm::join(dims, ",") + "]," + element + ">";
  dims.push_back(element);
  return "tensor<" + llvm::join(dims, "x") + ">";
}

Type tensorOf(ElementType element, std::optional<DeclaredShape> shape) {
  return isKnown(element) ? Type::tensor(element, std::move(shape)) : Type();
}

/// From "[2,?],f32" or "*,f32".
Type torchTensor(llvm::StringRef text) {
  if (text.consume_front("*,")) return tensorOf(elementNamed(text.trim()), std::nullopt);
  if (!text.consume_front("[")) return {};
  const auto [dims, element] = text.split("],");
  DeclaredShape shape;
  for (const llvm::StringRef dim : llvm::split(dims, ',')) {
    if (int64_t size = 0; llvm::to_integer(dim.trim(), size) && size >= 0)
      shape.push_back({size});
    else if (dim.trim() == "?")
      shape.emplace_back();
    else if (!dims.empty())
      return {};
  }
  return tensorOf(elementNamed(element.trim()), std::move(shape));
}

/// MLIR keeps one element of a splat, a bit for each bool, and a byte for each narrow integer.
class Repacked final : public DeferredBytes {
public:
  Repacked(mlir::DenseElementsAttr dense, ElementType type, uint64_t size)
      : dense_(dense), type_(type), size_(size) {}

  Result<Bytes> compute() const override {
    return Bytes::make(size_, [&](std::span<std::byte> bytes) {
      const unsigned width = bitWidth(type_);
      if (type_ != Bool && width >= 8) {
        for (size_t at = 0; at < size_; at += width / 8)
          std::memcpy(&bytes[at], dense_.getRawData().data(), width / 8);
        return;
      }
      std::ranges::fill(bytes, std::byte());
      for (const auto [i, element] : llvm::enumerate(dense_.getValues<llvm::APInt>()))
        bytes[i * width / 8] |= static_cast<std::byte>(element.getZExtValue() << i * width % 8);
    });
  }

private:
  mlir::DenseElementsAttr dense_;
  ElementType type_;
  uint64_t size_;
};

} // namespace

ElementType elementTypeOf(mlir::Type type) { return elementNamed(textOf(type)); }

const Type& Types::lookUp(mlir::Type type) {
  auto found = read_.find(type);
  if (found == read_.end())
    found = read_.try_emplace(type, std::make_unique<const Type>(convert(type))).first;
  last_ = {type, found->second.get()};
  return *found->second;
}

Type Types::convert(mlir::Type type) {
  if (const auto ranked = mlir::dyn_cast<mlir::RankedTensorType>(type)) {
    DeclaredShape shape;
    for (const int64_t size : ranked.getShape())
      shape.push_back({mlir::ShapedType::isDynamic(size) ? std::nullopt : std::optional(size)});
    return ranked.getEncoding() ? Type() : tensorOf(elementTypeOf(ranked.getElementType()), std::move(shape));
  }
  if (const auto unranked = mlir::dyn_cast<mlir::UnrankedTensorType>(type))
    return tensorOf(elementTypeOf(unranked.getElementType()), std::nullopt);

  const std::string printed = textOf(type);
  if (printed == "none" || printed == "!torch.none") return {.kind = none};
  const auto [name, rest] = llvm::StringRef(printed).split('<');
  const llvm::StringRef inner = rest.drop_back(rest.empty() ? 0 : 1);
  if (name == "!torch.vtensor") return torchTensor(inner);
  if (name != "!torch.list" && name != "!onnx.Seq") return {};
  const mlir::Type item =
      parse((name == "!torch.list" && !inner.starts_with("!") ? "!torch." : "") + inner.str());
  if (!item || !read(item).isTensor()) return {};
  return {.kind = Type::Kind::Sequence, .contained = std::make_shared<const Type>(read(item))};
}

mlir::Type Types::parse(const std::string& text) {
  const auto [entry, isNew] = parsed_.try_emplace(text);
  if (isNew && !text.empty()) entry->second = mlir::parseType(text, context_);
  return entry->second;
}

mlir::Type Types::write(const Type& type, Spelling spelling) {
  const std::string text = textOf(type, spelling);
  return parse(spelling == Spelling::Torch && !text.empty() ? "!torch." + text : text);
}

mlir::Type Types::write(ElementType type, Spelling spelling) { return parse(textOf(type, spelling)); }

Tensor Types::readTensor(mlir::Attribute attribute) {
  const auto dense = mlir::dyn_cast<mlir::DenseIntOrFPElementsAttr>(attribute);
  auto resource = mlir::dyn_cast<mlir::DenseResourceElementsAttr>(attribute);
  if (!dense && !resource) return {};
  const mlir::ShapedType shaped = dense ? dense.getType() : resource.getType();
  const ElementType type = read(shaped).elementType;
  const auto size = isKnown(type) ? Tensor::byteSizeOf(type, shaped.getShape()) : std::nullopt;
  if (!size) return {};
  if (dense && (type == Bool || bitWidth(type) < 8 || dense.getRawData().size() != *size))
    return {type, shaped.getShape(), std::make_shared<const Repacked>(dense, type, *size)};
  const llvm::ArrayRef<char> data = dense ? dense.getRawData() : resource.getData();
  return data.size() == *size ? Tensor(type, shaped.getShape(), Bytes(std::as_bytes(std::span(data))))
                              : Tensor();
}

Result<mlir::Attribute> Types::writeTensor(const Tensor& tensor, Spelling spelling) {
  const ElementType type = tensor.elementType();
  const mlir::Type element = write(type, spelling);
  if (!element) return failure("", "MLIR has no constant of " + std::string(nameOf(type)));
  const auto shaped = mlir::RankedTensorType::get({tensor.dims().data(), tensor.rank()}, element);
  GRAFT_ASSIGN(const Bytes bytes, tensor.read());
  if (type != Bool && bitWidth(type) >= 8)
    return mlir::DenseElementsAttr::getFromRawBuffer(
        shaped, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  std::vector<llvm::APInt> elements;
  for (const int64_t number : tensor.toInts().value_or(std::vector<int64_t>()))
    elements.emplace_back(element.getIntOrFloatBitWidth(), number, isSignedInteger(type));
  return mlir::DenseElementsAttr::get(shaped, elements);
}

} // namespace graft::mlir_host
