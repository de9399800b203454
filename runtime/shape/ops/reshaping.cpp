// Operators that give the same elements another shape.
#include "runtime/shape/ops/functions.h"
#include "runtime/support/text.h"

namespace graft::shape {
namespace {

/// The products of `a` and of `b`, without the symbolic dims that they share.
std::pair<Dim, Dim> cancelledProducts(Dims a, DimVector b) {
  DimVector rest;
  for (const Dim dim : a) {
    Dim* twin = dim.isStatic() || dim.isUnknown() ? b.end() : llvm::find(b, dim);
    if (twin == b.end())
      rest.push_back(dim);
    else
      b.erase(twin);
  }
  return {productOf(rest), productOf(b)};
}

/// Whether `other` is 0 whenever `dim` is.
bool vanishesWith(Dim dim, Dim other) {
  if (dim == other || other == 0) return true;
  const auto terms = termsOf(dim);
  if (terms.size() != 1 || dim.offset() != 0) return floorMod(other, dim) == 0;
  return llvm::all_of(terms[0].factors(), [&](const Atom* factor) {
    return substitute(other, [&](const Atom& atom) {
             return &atom == factor ? std::optional<Dim>(0) : std::nullopt;
           }) == 0;
  });
}

class Reshaper {
public:
  Reshaper(Call& call, Dims target)
      : call_(call),
        data_(call.input(0)),
        target_(target),
        allowsZero_(call.integer("allowzero") != 0),
        hasWildcard_(llvm::is_contained(target, Dim(-1))) {}

  void infer() {
    if (llvm::count(target_, Dim(-1)) > 1) return call_.contradict("the target has more than one -1");
    DimVector shape;
    for (size_t axis = 0; axis < target_.size(); ++axis)
      shape.push_back(statedDim(axis));
    if (hasWildcard_)
      for (const Dim dim : shape)
        call_.requirePositive(dim);
    if (data_.hasRank) keepElementCount(shape);
    call_.set(0, shape, data_.elements);
  }

private:
  /// Unknown for an entry that may be -1.
  Dim statedDim(size_t axis) {
    const Dim entry = target_[axis];
    if (entry.upperBound() < -1) call_.contradict(concat("the target has an entry of ", entry.str()));
    const bool isSize = hasWildcard_ || isNonNegative(entry) || llvm::is_contained(data_.dims, entry);
    if (entry == -1 || entry.isUnknown() || !isSize) return Dim::unknown();
    if (allowsZero_ || (axis < data_.dims.size() && entry == data_.dims[axis]) || call_.isPositive(entry))
      return entry;
    if (!data_.hasRank) return Dim::unknown();

    // An entry that is 0 when the model runs copies the input's dim, even if it was computed.
    if (axis >= data_.dims.size()) {
      if (entry == 0)
        call_.contradict(concat("the target copies axis ", axis, " of an input of rank ", data_.dims.size()));
    } else if (entry == 0) {
      return data_.dims[axis];
    } else if (vanishesWith(entry, data_.dims[axis])) {
      return entry;
    } else if (maySucceedWithZeroAt(axis)) {
      return ifZero(entry, data_.dims[axis]);
    }
    call_.requirePositive(entry);
    return entry;
  }

  /// If a 0 here empties the input and copies a dim that is not 0, another axis must empty the result.
  bool maySucceedWithZeroAt(size_t axis) const {
    if (hasWildcard_ || !call_.isPositive(data_.dims[axis]) ||
        !vanishesWith(target_[axis], data_.elementCount()))
      return true;
    for (size_t other = 0; other < target_.size(); ++other) {
      if (other == axis || call_.isPositive(target_[other])) continue;
      if (!isNonNegative(target_[other]) ||
          (other < data_.dims.size() && !call_.isPositive(data_.dims[other])))
        return true;
    }
    return false;
  }

  void keepElementCount(DimVector& shape) {
    DimVector stated = shape;
    llvm::erase_if(stated, [](Dim dim) { return dim.isUnknown(); });
    const auto [count, statedCount] = cancelledProducts(data_.dims, stated);
    const auto refuse = [&] {
      call_.contradict(concat(toString(data_.dims), " cannot be reshaped to ", toString(target_)));
    };
    // What was cancelled may be 0, and then any counts are equal.
    const auto isPositive = [&](Dim dim) { return call_.isPositive(dim); };
    if (stated.size() == shape.size()) {
      if (count == statedCount) return;
      if (proveEqual(count, statedCount) == Truth::False &&
          llvm::all_of(stated, [&](Dim dim) { return dim.isStatic() || isPositive(dim); }))
        refuse();
      else if (llvm::all_of(stated, isPositive))
        call_.requireEqual(count, statedCount);
    } else if (stated.size() + 1 == shape.size() && (hasWildcard_ || llvm::all_of(stated, isPositive))) {
      if (count.isStatic() && statedCount.isStatic() && statedCount != 0 && floorMod(count, statedCount) != 0)
        refuse();
      *std::ranges::find_if(shape, &Dim::isUnknown) = floorDiv(count, statedCount);
    }
  }

  Call& call_;
  const Facts& data_;
  Dims target_;
  bool allowsZero_, hasWildcard_;
};

void inferReshape(Call& call) {
  if (const std::optional<DimVector> target = call.list(1)) Reshaper(call, *target).infer();
}

void inferFlatten(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return call.set(0, unknownDims(2));
  const int64_t given = call.integer("axis");
  const auto axis = given == std::ssize(*shape) ? shape->size() : call.axis(given, shape->size());
  if (axis)
    call.set(0, DimVector{productOf(shape->first(*axis)), productOf(shape->subspan(*axis))},
             call.input(0).elements);
}

/// For a Squeeze that names no axes. Nothing if the rank of its result depends on the sizes.
std::optional<IntVector> axesOfOnes(Dims shape) {
  IntVector axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Truth isOne = proveEqual(shape[axis], 1);
    if (isOne == Truth::Unknown) return std::nullopt;
    if (isOne == Truth::True) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

void inferSqueeze(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  const auto axes =
      call.gives("axes", 1) ? call.axes(call.staticList("axes", 1), shape->size()) : axesOfOnes(*shape);
  if (!axes) return;
  // An empty list means all axes to ONNX Runtime, and none to ONNX's inference.
  if (axes->empty() && axesOfOnes(*shape) != axes) return void(call.dispute());
  DimVector kept;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (llvm::is_contained(*axes, static_cast<int64_t>(axis)))
      call.requireEqual((*shape)[axis], 1);
    else
      kept.push_back((*shape)[axis]);
  }
  call.set(0, kept, call.input(0).elements);
}

void inferUnsqueeze(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  const std::optional<DimVector> given = call.list("axes", 1);
  if (!shape || !given) return;
  const size_t rank = shape->size() + given->size();
  std::optional<IntVector> axes = call.axes(call.staticList("axes", 1), rank);
  if (!axes) return call.set(0, unknownDims(rank));
  std::ranges::sort(*axes);
  DimVector result = copyOf(*shape);
  for (const int64_t axis : *axes)
    result.insert(result.begin() + axis, 1);
  call.set(0, result, call.input(0).elements);
}

} // namespace

void addReshaping(FunctionTable& table) {
  table.add(Op::Reshape, inferReshape);
  table.add(Op::Flatten, inferFlatten);
  table.add(Op::Squeeze, inferSqueeze);
  table.add(Op::Unsqueeze, inferUnsqueeze);
}

} // namespace graft::shape
