// Operators that sum up along axes.
#include "runtime/schema/traits.h"
#include "runtime/shape/ops/functions.h"

namespace graft::shape {
namespace {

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

/// All of the input's contents, reduced to one element.
Dim total(const Call& call) {
  const Dims elements = call.input(0).contents().value_or(Dims());
  if (elements.empty()) return Dim::unknown();
  Dim result = elements[0];
  for (const Dim element : elements.subspan(1)) {
    switch (call.node().op()) {
    case Op::ReduceSum: result = result + element; break;
    case Op::ReduceProd: result = result * element; break;
    case Op::ReduceMin: result = minOf(result, element); break;
    case Op::ReduceMax: result = maxOf(result, element); break;
    default: return Dim::unknown();
    }
  }
  return fitted(result, call.outputType());
}

void inferReduce(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  const bool keepsDims = call.integer("keepdims") != 0;
  const std::optional<IntVector> given = call.gives("axes", 1) ? call.staticList("axes", 1) : IntVector();
  if (given && given->empty() && call.integer("noop_with_empty_axes")) return call.set(0, shape);
  if (!shape) return given && given->empty() && !keepsDims ? call.set(0, Dims()) : void();

  const std::optional<IntVector> axes = call.axes(given, shape->size());
  if (!axes) return keepsDims ? call.set(0, unknownDims(shape->size())) : void();
  const DimVector result = reduced(
      *shape, [&](int64_t axis) { return axes->empty() || llvm::is_contained(*axes, axis); }, keepsDims);
  const Op op = call.node().op();
  const bool isFollowed =
      op == Op::ReduceSum || op == Op::ReduceProd || op == Op::ReduceMin || op == Op::ReduceMax;
  call.set(0, result, isFollowed && !call.input(0).elements.empty() ? DimVector{total(call)} : DimVector());
}

void inferArgExtreme(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  const auto isReduced = [&](int64_t other) { return other == static_cast<int64_t>(*axis); };
  call.set(0, reduced(*shape, isReduced, call.integer("keepdims") != 0));
}

void inferLoss(Call& call) {
  call.set(0, call.text("reduction") == "none" ? call.shape(1) : Dims());
  call.set(1, call.shape(0));
}

void inferDet(Call& call) {
  const std::optional<Dims> shape = call.shape(0, 2);
  if (!shape) return;
  call.requireEqual(call.dim(0, -2), call.dim(0, -1));
  call.set(0, shape->first(shape->size() - 2));
}

} // namespace

void addReductions(FunctionTable& table) {
  for (size_t i = 0; i < opCount; ++i)
    if (const auto op = static_cast<Op>(i); hasTrait(op, Trait::Reduction)) table.add(op, inferReduce);
  table.add({Op::ArgMax, Op::ArgMin}, inferArgExtreme);
  table.add({Op::CumProd, Op::CumSum}, inferSameShape);
  table.add({Op::NegativeLogLikelihoodLoss, Op::SoftmaxCrossEntropyLoss}, inferLoss);
  table.add(Op::Det, inferDet);
}

} // namespace graft::shape
