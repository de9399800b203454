#pragma once

#include "graft/ir.h"

namespace graft::rewrite {

/// What an operator's parameter holds, as a rule reads it from a node or hands it to a new one.
struct Argument {
  /// The parameter is omitted, and has no default.
  struct Absent {};
  /// It refers to a function's attribute, or its default needs something that is not known.
  struct Unknown {};

  /// Read from a node, an input gives Value* (or the vector, if variadic), and so does a tensor attribute; an
  /// attribute that holds an element type gives ElementType, and any other its own type, with floats widened.
  /// For a new node, numbers and lists of them may also stand for inputs and tensor attributes, and a
  /// constant Value* for a number or a list. Attribute carries what rules have no type for, such as sparse
  /// tensors.
  std::variant<Absent, Unknown, Value*, std::vector<Value*>, bool, int64_t, double, std::string, ElementType,
               std::vector<int64_t>, std::vector<double>, std::vector<std::string>, const Attribute*>
      payload;

  bool isAbsent() const { return std::holds_alternative<Absent>(payload); }
  bool isUnknown() const { return std::holds_alternative<Unknown>(payload); }
  template <class T>
  const T* get() const {
    return std::get_if<T>(&payload);
  }
};

struct NamedArgument {
  /// The parameter's name in the schema that the rule is written against. It outlives the match.
  std::string_view name;
  Argument argument;
};

/// What a rule reads from an attribute. `schema` may be null.
Argument argumentOf(const Attribute& attribute, const AttributeSchema* schema, Graph& graph);

/// The argument as an attribute of that kind, if it is one or converts without loss of meaning. A constant
/// gives its elements.
std::optional<Attribute::Payload> payloadOf(const Argument& argument, AttributeKind kind);

/// Whether both are the same numbers or text, however they are held. Floats are compared as float attributes.
bool provablySame(const Argument& a, const Argument& b);

} // namespace graft::rewrite
