#include "runtime/shape/ops/functions.h"

namespace graft::shape {

Infer shapeFunctionOf(Op op) {
  static const FunctionTable table = [] {
    FunctionTable functions;
    for (const auto add : {addControlFlow, addElementwise, addGenerators, addIndexing, addLayers, addLayout,
                           addProducts, addReductions, addReshaping, addResampling, addSequences, addWindows})
      add(functions);
    return functions;
  }();
  return table[op];
}

void inferSameShape(Call& call) { call.set(0, call.shape(0)); }

DimVector generate(Dims shape, FunctionRef<Dim(Index)> elementAt) {
  DimVector elements;
  if (!std::ranges::all_of(shape, [](Dim dim) { return dim.isStatic() && dim.value() > 0; })) return elements;
  const std::optional<int64_t> count = productOf(shape).asStatic();
  if (!count || *count > static_cast<int64_t>(maxInferredElements)) return elements;
  IntVector index(shape.size());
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

} // namespace graft::shape
