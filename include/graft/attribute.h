#pragma once

#include "graft/schema.h"
#include "graft/tensor.h"
#include "graft/type.h"

#include <variant>

namespace graft {

class Graph;

/// Stands for the enclosing function's attribute `parameter`.
struct AttributeReference {
  std::string parameter;
  AttributeKind kind = AttributeKind::Undefined;

  friend bool operator==(const AttributeReference&, const AttributeReference&) = default;
};

struct Attribute {
  /// In the order of AttributeKind, whose Undefined is monostate. Graphs come from Graph::createSubgraph().
  using Payload =
      std::variant<std::monostate, float, int64_t, std::string, Tensor, Graph*, std::vector<float>,
                   std::vector<int64_t>, std::vector<std::string>, std::vector<Tensor>, std::vector<Graph*>,
                   std::shared_ptr<const SparseTensor>, std::vector<SparseTensor>,
                   std::shared_ptr<const Type>, std::vector<Type>, AttributeReference>;

  // Out of line, because the variant is slow to compile.
  Attribute(std::string_view name, Payload payload);
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(const Attribute& other);
  Attribute& operator=(Attribute&& other) noexcept;
  ~Attribute();

  std::string name;
  Payload payload;
  Notes notes;

  /// Of a reference, the kind that it declares.
  AttributeKind kind() const;
  bool isReference() const { return get<AttributeReference>() != nullptr; }

  /// Null if it holds something else.
  template <class T>
  const T* get() const {
    return std::get_if<T>(&payload);
  }

  /// The graphs that it holds, one or many.
  std::span<Graph* const> graphs() const;

  /// Floats are compared by their bits and graphs by identity; names and notes do not count.
  bool hasSamePayload(const Attribute& other) const;

  /// What a node that lacks the attribute means, if the schema says.
  static std::optional<Attribute> defaultOf(const AttributeSchema& schema);
};

} // namespace graft
