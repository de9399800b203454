#include "graft/type.h"

#include "runtime/support/text.h"

namespace graft {

Type Type::tensor(ElementType elementType, std::optional<DeclaredShape> shape) {
  return {.kind = Kind::Tensor, .elementType = elementType, .shape = std::move(shape)};
}

std::string Type::str() const {
  const auto showDim = [](const DeclaredDim& dim) {
    return dim.size ? concat(*dim.size) : dim.name.empty() ? "?" : printable(dim.name);
  };
  const std::string dims = !shape ? "[]" : shape->empty() ? "" : concat('[', join(*shape, ",", showDim), ']');
  const std::string inner = contained ? contained->str() : "?";
  switch (kind) {
  case Kind::Tensor: return concat(nameOf(elementType), dims);
  case Kind::SparseTensor: return concat("sparse_tensor(", nameOf(elementType), dims, ')');
  case Kind::Sequence: return concat("seq(", inner, ')');
  case Kind::Map: return concat("map(", nameOf(elementType), ", ", inner, ')');
  case Kind::Optional: return concat("optional(", inner, ')');
  case Kind::Opaque: return "opaque";
  case Kind::Unspecified: break;
  }
  return "?";
}

bool operator==(const Type& a, const Type& b) {
  return a.kind == b.kind && a.elementType == b.elementType && a.shape == b.shape &&
         a.denotation == b.denotation && a.otherFields == b.otherFields &&
         (a.contained && b.contained ? *a.contained == *b.contained : a.contained == b.contained);
}

} // namespace graft
