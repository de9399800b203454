#include "runtime/shape/contents.h"

#include <numeric>

namespace graft::shape {

DimVector generate(Dims shape, FunctionRef<Dim(Index)> elementAt) {
  DimVector elements;
  if (!std::ranges::all_of(shape, [](Dim dim) { return dim.isStatic() && dim.value() > 0; })) return elements;
  const std::optional<int64_t> count = productOf(shape).asStatic();
  if (!count || *count > static_cast<int64_t>(maxInferredElements)) return elements;
  Ints index(shape.size());
  while (std::ssize(elements) < *count) {
    elements.push_back(elementAt(index));
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis].value()) break;
      index[axis] = 0;
    }
  }
  return elements;
}

Dim elementAt(const Facts& tensor, Index index) {
  if (tensor.elements.empty() || index.size() < tensor.dims.size()) return Dim::unknown();
  index = index.last(tensor.dims.size());
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const int64_t size = tensor.dims[axis].value();
    if (size == 1) continue;
    if (index[axis] < 0 || index[axis] >= size) return Dim::unknown();
    offset = offset * size + index[axis];
  }
  return tensor.elements[offset];
}

Dim fitted(Dim element, ElementType type) {
  if (type == ElementType::Int64) return element;
  if (type != ElementType::Bool && !isInteger(type)) return Dim::unknown();
  const unsigned bits = type == ElementType::Bool ? 1 : std::min(bitWidth(type) - isSignedInteger(type), 63U);
  const auto most = static_cast<int64_t>((uint64_t{1} << bits) - 1);
  const Interval range = rangeOf(element);
  const bool isWide = bitWidth(type) >= 32;
  const bool fitsAbove = range.high <= most || (isWide && range.high == highest && range.low <= most);
  const bool fitsBelow =
      isSignedInteger(type) ? range.low >= -most - 1 || (isWide && range.low == lowest && !element.isStatic())
                            : isNonNegative(element);
  return fitsAbove && fitsBelow ? element : Dim::unknown();
}

DimVector concatenated(std::initializer_list<Dims> parts) {
  DimVector dims;
  for (const Dims part : parts)
    dims.append(part.begin(), part.end());
  return dims;
}

DimVector reduced(Dims shape, FunctionRef<bool(int64_t axis)> isReduced, bool keepsDims) {
  DimVector result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!isReduced(static_cast<int64_t>(axis)))
      result.push_back(shape[axis]);
    else if (keepsDims)
      result.push_back(1);
  }
  return result;
}

Dim roundedTo(ElementType type, double real) {
  if (type == ElementType::Float) return elementOf(static_cast<float>(real));
  return type == ElementType::Double ? elementOf(real) : Dim::unknown();
}

void setMoved(Inference& call, size_t position, Dims shape, FunctionRef<void(Ints&)> locate) {
  const auto element = [&](Index index) {
    Ints source(index.begin(), index.end());
    locate(source);
    return elementAt(call.input(0), source);
  };
  call.set(position, shape, call.input(0).elements.empty() ? DimVector() : generate(shape, element));
}

void setAlongAxes(Inference& call, FunctionRef<DimVector(Dims)> resize) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  const std::span<const int64_t> given = call.integers("axes");
  std::optional<Ints> axes = Ints(shape->size());
  std::iota(axes->begin(), axes->end(), 0);
  if (!given.empty()) axes = call.axes(Ints(given.begin(), given.end()), shape->size());
  if (!axes) return;
  DimVector from, result = copyOf(*shape);
  for (const int64_t axis : *axes)
    from.push_back((*shape)[axis]);
  const DimVector to = resize(from);
  for (size_t i = 0; i < axes->size(); ++i)
    result[(*axes)[i]] = to.size() == from.size() ? to[i] : Dim::unknown();
  call.set(0, result);
}

} // namespace graft::shape
