#pragma once

#include "graft/model.h"
#include "runtime/structural/tensor_numbers.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::passes {

/// Spells out what a node computes, in words that are the same for two nodes of one function or main graph
/// only if they compute the same. Names, the order of attributes and of commuting operands, attributes that
/// repeat their default, and which of two equal constants is read make no difference. Subgraphs are spelled
/// out in full.
class SignatureWriter {
public:
  /// Tensors of more than `sizeLimit` elements are not looked into.
  SignatureWriter(const Model& model, int64_t sizeLimit);

  /// Appends to `words`. False if the node holds something that cannot be compared; what was appended is then
  /// useless.
  bool write(const Node& node, llvm::SmallVectorImpl<uint64_t>& words);

private:
  bool writeNode(const Node& node);
  void writeInputs(const Node& node);
  bool writeAttributes(const Node& node);
  bool writePayload(const Attribute& attribute);
  bool writeTensor(const Tensor& tensor);
  bool writeGraph(const Graph& graph);
  void writeBytes(std::span<const std::byte> bytes);
  void writeText(std::string_view text) { writeBytes(std::as_bytes(std::span(text))); }
  bool defineLocal(const Value* value);
  bool isComparedByContents(const Value& value) const;
  uint64_t wordFor(const Value* value);

  const Model& model_;
  int64_t sizeLimit_;
  TensorNumbers tensorNumbers_;
  /// By value id: 1 + the number of a constant's tensor, once it has been asked for.
  std::vector<uint32_t> constantNumbers_;
  /// Values that the subgraphs of the node in hand define, numbered in order.
  llvm::DenseMap<const Value*, uint32_t> locals_;
  llvm::SmallVectorImpl<uint64_t>* words_ = nullptr;
};

} // namespace graft::passes
