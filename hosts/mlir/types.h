// Types and tensors between MLIR and Graft.
#pragma once

#include "graft/tensor.h"
#include "graft/type.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <mlir/IR/BuiltinAttributes.h>

namespace graft::mlir_host {

enum class Spelling : uint8_t {
  /// onnx-mlir's: "onnx.Add" on builtin tensors.
  Onnx,
  /// torch-mlir's and IREE's: torch.operator "onnx.Add" on !torch.vtensor.
  Torch,
};

/// Neither dialect's headers are needed: their types are read and written as text, each only once.
class Types {
public:
  explicit Types(mlir::MLIRContext* context) : context_(context) {}

  /// Unspecified if ONNX has no such type.
  const Type& read(mlir::Type type) { return type == last_.first ? *last_.second : lookUp(type); }
  bool isNone(mlir::Type type) { return read(type).kind == none; }
  bool isUnderstood(mlir::Type type) { return read(type).kind != Type::Kind::Unspecified; }

  /// Null if the spelling has no such type.
  mlir::Type write(const Type& type, Spelling spelling);
  mlir::Type write(ElementType type, Spelling spelling);
  mlir::Type writeNone(Spelling spelling) {
    return parse(spelling == Spelling::Onnx ? "none" : "!torch.none");
  }

  /// It borrows the attribute's data. No tensor if that is elided, sparse or of a type that ONNX lacks.
  Tensor readTensor(mlir::Attribute attribute);
  Result<mlir::Attribute> writeTensor(const Tensor& tensor, Spelling spelling);

private:
  /// No value of these spellings has ONNX's opaque type.
  static constexpr Type::Kind none = Type::Kind::Opaque;

  const Type& lookUp(mlir::Type type);
  Type convert(mlir::Type type);
  mlir::Type parse(const std::string& text);

  mlir::MLIRContext* context_;
  llvm::DenseMap<mlir::Type, std::unique_ptr<const Type>> read_;
  std::pair<mlir::Type, const Type*> last_;
  llvm::StringMap<mlir::Type> parsed_;
};

/// Undefined if ONNX has no such type.
ElementType elementTypeOf(mlir::Type type);

} // namespace graft::mlir_host
