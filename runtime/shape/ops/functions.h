// The shape functions of the default domain, and what they share.
#pragma once

#include "runtime/shape/call.h"

#include <array>

namespace graft::shape {

using Infer = void (*)(Call&);

Infer shapeFunctionOf(Op op);

void inferWithLibonnx(Call& call);
void inferFunctionCall(Call& call);
/// The first output has the shape of the first input.
void inferSameShape(Call& call);

class FunctionTable {
public:
  FunctionTable() { functions_.fill(inferWithLibonnx); }

  void add(Op op, Infer function) { functions_[static_cast<size_t>(op)] = function; }
  void add(std::initializer_list<Op> ops, Infer function) {
    for (const Op op : ops)
      add(op, function);
  }
  Infer operator[](Op op) const { return functions_[static_cast<size_t>(op)]; }

private:
  std::array<Infer, opCount> functions_;
};

void addControlFlow(FunctionTable& table);
void addElementwise(FunctionTable& table);
void addGenerators(FunctionTable& table);
void addIndexing(FunctionTable& table);
void addLayers(FunctionTable& table);
void addLayout(FunctionTable& table);
void addProducts(FunctionTable& table);
void addReductions(FunctionTable& table);
void addReshaping(FunctionTable& table);
void addResampling(FunctionTable& table);
void addSequences(FunctionTable& table);
void addWindows(FunctionTable& table);

using Index = std::span<const int64_t>;

/// The elements of a tensor of this shape. Empty unless the shape is static and small.
DimVector generate(Dims shape, FunctionRef<Dim(Index)> elementAt);
/// The element at `index`, to which the tensor is broadcast, or Dim::unknown().
Dim elementAt(const Facts& tensor, Index index);
/// `element`, unless `type` cannot hold it. Sizes are taken not to overflow types of 32 bits and more.
Dim fitted(Dim element, ElementType type);

inline DimVector copyOf(Dims dims) { return {dims.begin(), dims.end()}; }
inline DimVector unknownDims(size_t rank) { return DimVector(rank, Dim::unknown()); }
DimVector concatenated(std::initializer_list<Dims> parts);

/// The indices that a Slice takes along one axis.
struct SliceRange {
  Dim first = Dim::unknown(), count = Dim::unknown();
};
SliceRange sliceRange(const Call& call, Dim size, Dim start, Dim end, int64_t step);

} // namespace graft::shape
