// Types as a file declares them. What is proven about shapes is kept apart from these.
#pragma once

#include "graft/element_type.h"

#include <memory>
#include <string>
#include <vector>

namespace graft {

/// A number, a name, or neither.
struct DeclaredDim {
  std::optional<int64_t> size;
  std::string name;
  std::string denotation;

  friend bool operator==(const DeclaredDim&, const DeclaredDim&) = default;
};

using DeclaredShape = std::vector<DeclaredDim>;

struct Type {
  enum class Kind : uint8_t { Unspecified, Tensor, SparseTensor, Sequence, Map, Optional, Opaque };

  Kind kind = Kind::Unspecified;
  /// Of a tensor's elements, or of a map's keys.
  ElementType elementType = ElementType::Undefined;
  /// Nothing if the rank is unknown.
  std::optional<DeclaredShape> shape;
  /// What a sequence or an optional holds, or a map's values. May be null.
  std::shared_ptr<const Type> contained;
  std::string denotation;
  /// Fields that have no member here, such as an opaque type's, in wire format.
  std::string otherFields;

  static Type tensor(ElementType elementType, std::optional<DeclaredShape> shape = std::nullopt);

  bool isTensor() const { return kind == Kind::Tensor; }
  /// For messages: "float[N,3]", "seq(int64[])".
  std::string str() const;

  friend bool operator==(const Type& a, const Type& b);
};

} // namespace graft
