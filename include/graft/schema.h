// ONNX's operator schemas, as a constant table.
#pragma once

#include "graft/element_type.h"
#include "graft/op.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace graft {

/// Numbered as in AttributeProto.
enum class AttributeKind : uint8_t {
  Undefined = 0,
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Graph = 5,
  Floats = 6,
  Ints = 7,
  Strings = 8,
  Tensors = 9,
  Graphs = 10,
  SparseTensor = 11,
  SparseTensors = 12,
  Type = 13,
  Types = 14,
};

/// The name in ONNX's text syntax: "int", "floats", "sparse_tensor".
std::string_view nameOf(AttributeKind kind);

/// An input or output of an operator.
struct OperandSchema {
  enum class Arity : uint8_t { Single, Optional, Variadic };

  std::string_view name;
  /// A type variable such as "T", or a fixed type such as "tensor(int64)". Homogeneous operands with the same
  /// text have the same type.
  std::string_view typeVariable;
  Arity arity;
  bool homogeneous;
  /// Whether it may be a sequence, a map or an optional.
  bool allowsContainers;
  /// Bit n is set if it may be a tensor of element type n.
  uint32_t tensorTypes;

  bool allows(ElementType type) const {
    return isKnown(type) && (tensorTypes >> static_cast<int>(type) & 1) != 0;
  }
  /// The only element type that it can have, or Undefined if there is a choice.
  ElementType fixedType() const;
};

namespace detail {
inline const OperandSchema* operandAt(std::span<const OperandSchema> operands, size_t position) {
  if (position < operands.size()) return &operands[position];
  const bool isVariadic = !operands.empty() && operands.back().arity == OperandSchema::Arity::Variadic;
  return isVariadic ? &operands.back() : nullptr;
}
} // namespace detail

struct AttributeSchema {
  std::string_view name;
  AttributeKind kind;
  bool required;
  bool hasDefault;
  /// The default is in the list that suits `kind`; a single value is a list of one.
  std::span<const int64_t> defaultInts;
  std::span<const float> defaultFloats;
  std::span<const std::string_view> defaultStrings;
};

/// One version of one operator.
struct OpSchema {
  /// "" for the default domain.
  std::string_view domain;
  std::string_view name;
  /// Op::Unknown outside the default domain.
  Op op;
  int sinceVersion;
  /// This version takes the operator away.
  bool deprecated;
  std::span<const OperandSchema> inputs;
  std::span<const OperandSchema> outputs;
  std::span<const AttributeSchema> attributes;
  int minInputs, maxInputs, minOutputs, maxOutputs;

  const AttributeSchema* attribute(std::string_view attributeName) const;
  /// What the operand at a node's position is; a variadic one covers the rest. Null past the end.
  const OperandSchema* inputAt(size_t position) const { return detail::operandAt(inputs, position); }
  const OperandSchema* outputAt(size_t position) const { return detail::operandAt(outputs, position); }
};

std::string_view nameOf(Op op);
/// Op::Unknown if the default domain has no such operator.
Op opNamed(std::string_view name);

/// The schema in force at `opset`. Null if the operator does not exist then, or if the opset is newer than
/// the table, which cannot know what has changed.
const OpSchema* findSchema(Op op, int64_t opset);
const OpSchema* findSchema(std::string_view domain, std::string_view name, int64_t opset);

/// Every version of an operator, oldest first.
std::span<const OpSchema> schemaVersions(Op op);
std::span<const OpSchema> allSchemas();

/// The newest opset of `domain` in the table, or 0 if the domain is not ONNX's. See also `latestOpset`.
int latestOpsetOf(std::string_view domain);

} // namespace graft
