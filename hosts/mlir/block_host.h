// A block of MLIR as a host of Graft's passes.
#pragma once

#include "operators.h"

namespace graft::mlir_host {

/// A graph's handle is its block, and a node's its operation. What is no ONNX operator is foreign, with all
/// that its regions hold.
class BlockHost final : public host::Host {
public:
  BlockHost(mlir::Block& block, Types& types, Operators& operators)
      : root_(block), types_(types), operators_(operators) {}

  void describe(host::Handle graph, host::Description& description) override;
  Type typeOf(host::Handle value) override;
  void report(const Diagnostic& diagnostic, host::Handle node) override;

  Result<host::Added> addNode(const host::NewNode& node) override;
  Result<host::Added> addSubgraph(host::Handle owner, std::string_view attribute,
                                  std::span<const host::NewValue> inputs) override;
  void move(host::Handle node, host::Place place) override;
  void setInput(host::Handle node, size_t position, host::Handle value) override;
  void setOutput(host::Handle graph, size_t position, host::Handle value) override;
  void erase(host::Handle node) override;

  std::span<mlir::Operation* const> foreignOperations() const { return foreign_; }

private:
  using Uses = llvm::SmallVector<mlir::OpOperand*, 4>;

  void describeOperator(mlir::Operation& op, Operator read, host::Description& description);
  void describeForeign(mlir::Operation& op, host::Description& description);
  void describeOutputs(host::Description& description);
  mlir::OpBuilder builderAt(host::Place place) const;
  /// For a user that insists on its operand's type.
  void setKeepingType(mlir::OpOperand& use, mlir::Value value);
  void eraseIfUnusedNone(mlir::Operation* op) const;

  mlir::Block& root_;
  Types& types_;
  Operators& operators_;
  /// Null if the block has none.
  mlir::Operation* terminator_ = nullptr;
  std::vector<mlir::Operation*> foreign_;
  /// The uses behind the inputs of each foreign operation, and behind the block's outputs.
  llvm::DenseMap<mlir::Operation*, Uses> foreignUses_;
  Uses outputs_;
};

void emit(const Diagnostic& diagnostic, mlir::Location location);

} // namespace graft::mlir_host
