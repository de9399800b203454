// ONNX's operators as generic operations, in either spelling.
#pragma once

#include "graft/host.h"
#include "types.h"

#include <mlir/IR/Builders.h>

namespace graft::mlir_host {

struct Operator {
  OperatorName name;
  /// Without the subgraphs.
  std::vector<Attribute> attributes;
};

/// Nothing for an operation of another dialect.
std::optional<Spelling> spellingOf(mlir::Operation* op);

class Operators {
public:
  Operators(Types& types, Spelling spelling, std::span<const OpsetImport> opsets, mlir::MLIRContext* context);

  /// Nothing unless all of it is understood, in this spelling, with all that its regions hold.
  std::optional<Operator> read(mlir::Operation* op);
  /// Whether it gives the value that stands for an omitted input.
  bool isNone(mlir::Operation* op) const { return op && op->getName() == none_; }
  /// The attribute that a region of an If, a Loop or a Scan stands for.
  std::string_view nameOf(mlir::Region& region) const;

  /// It inherits the discardable attributes of its origins, and their locations are fused.
  Result<mlir::Operation*> create(mlir::OpBuilder& builder, const host::NewNode& node);
  /// A block with a terminator that has no operands yet.
  Result<mlir::Block*> createBody(mlir::Region& region, std::span<const host::NewValue> inputs);
  mlir::Value createNone(mlir::OpBuilder& builder, mlir::Location location);
  /// An Identity, which in both spellings may tell less or more of a shape than its operand.
  mlir::Value createCast(mlir::OpBuilder& builder, mlir::Value value, mlir::Type type);

private:
  std::optional<OperatorName> operatorOf(mlir::Operation* op);
  std::optional<OperatorName> operatorNamed(llvm::StringRef type) const;
  bool readAttributes(mlir::DictionaryAttr dictionary, Operator& into);
  std::optional<Attribute::Payload> readPayload(mlir::Attribute attribute, AttributeKind expected);
  bool readsRegions(mlir::Operation* op, const OperatorName& name);

  void setOperator(mlir::OperationState& state, const OperatorName& name) const;
  Result<mlir::Attribute> write(const Attribute& attribute, const OperatorName& owner);
  Result<mlir::Type> typeOf(const host::NewValue& value);

  Types& types_;
  const Spelling spelling_;
  const std::span<const OpsetImport> opsets_;
  int64_t opset_ = 0;
  mlir::Builder builder_;
  const mlir::OperationName none_, yield_, generic_;
  /// By the operation's name, or by torch.operator's `name`.
  llvm::DenseMap<mlir::StringAttr, std::optional<OperatorName>> known_;
};

inline host::Handle handleOf(mlir::Value value) { return value.getAsOpaquePointer(); }
inline mlir::Value valueOf(host::Handle handle) { return mlir::Value::getFromOpaquePointer(handle); }
inline mlir::Operation* operationOf(host::Handle handle) { return static_cast<mlir::Operation*>(handle); }

} // namespace graft::mlir_host
