// The types of the rule language.
#pragma once

#include "graft/element_type.h"

#include <string>
#include <variant>
#include <vector>

namespace graft::sema {

struct Type {
  enum class Kind : uint8_t {
    Int,
    Float,
    Bool,
    String,
    DType,
    Dim,
    Value,
    Graph,
    /// What `for Op in any` binds.
    AnyOperator,
    /// A value, or an int, float, bool, string or flat list of them whose element type is chosen where it is
    /// used. `bias ?? 0` is one.
    Operand,
    /// What `**rest` binds.
    Rest,
    List,
    /// Never directly around another Optional.
    Optional,
    Tuple,
    /// Has no values: `[]` is a list of it, `none` an optional one, and a sparse attribute is matched as one.
    Nothing,
  };

  Kind kind = Kind::Nothing;
  /// One for List and Optional; a Tuple's fields.
  std::vector<Type> parts;

  Type() = default;
  Type(Kind simple) : kind(simple) {}
  static Type listOf(Type element);
  static Type optionalOf(Type type);
  static Type tupleOf(std::vector<Type> fields);

  bool is(Kind other) const { return kind == other; }
  bool isListOf(Kind other) const { return is(Kind::List) && element().is(other); }
  /// Of a List or an Optional.
  const Type& element() const { return parts.front(); }
  const Type& withoutOptional() const { return is(Kind::Optional) ? element() : *this; }
  /// As an author writes it: "[dim]", "value?".
  std::string str() const;

  bool operator==(const Type& other) const;
};

/// std::monostate is `none`.
using Literal = std::variant<std::monostate, bool, int64_t, double, std::string, ElementType>;

/// As an author writes it.
std::string show(const Literal& literal);

} // namespace graft::sema
