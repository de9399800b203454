// Operators that give the same elements another shape. None reads or copies its data.
#include "runtime/ops/family.h"

namespace graft::ops {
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
  Reshaper(Inference& call, Dims target)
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

  Inference& call_;
  const Facts& data_;
  Dims target_;
  bool allowsZero_, hasWildcard_;
};

void inferReshape(Inference& call) {
  if (const std::optional<DimVector> target = call.list(1)) Reshaper(call, *target).infer();
}

bool foldReshape(Evaluation& call) {
  auto dims = call.list("shape");
  if (!dims) return false;
  const bool allowsZero = call.integer("allowzero") != 0;
  int64_t* inferred = nullptr;
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    int64_t& dim = (*dims)[axis];
    if (dim == 0 && !allowsZero) {
      if (axis >= call.dims().size()) return false;
      dim = call.dims()[axis];
    } else if (dim == -1 && !inferred) {
      inferred = &dim;
      dim = 1;
    }
  }
  if (inferred) {
    if (!areReasonable(*dims) || product(*dims) == 0) return false;
    *inferred = call.input(0).elementCount() / product(*dims);
  }
  return call.giveReshaped(*dims);
}

void mapReshape(AxisMapper& mapper) {
  const std::optional<DimVector> target = mapper.list("shape");
  if (!target) return;
  const Label all = mapper.newLabel(Role::Regrouped);
  mapper.label(0, Labels(mapper.rank(), all));
  mapper.setResults(Labels(target->size(), all));
  mapper.map.sizesParameter = "shape";
}

void inferFlatten(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return call.set(0, unknownDims(2));
  const int64_t given = call.integer("axis");
  const auto axis = given == std::ssize(*shape) ? shape->size() : call.axis(given, shape->size());
  if (axis)
    call.set(0, DimVector{productOf(shape->first(*axis)), productOf(shape->subspan(*axis))},
             call.input(0).elements);
}

bool foldFlatten(Evaluation& call) {
  const int64_t rank = std::ssize(call.dims()), given = call.integer("axis");
  const auto axis = given == rank ? rank : fromFront(given, rank);
  return axis && (given >= 0 || call.version() >= 11) &&
         call.giveReshaped(Ints{product(call.dims().first(*axis)), product(call.dims().subspan(*axis))});
}

void mapFlatten(AxisMapper& mapper) {
  const size_t rank = mapper.rank();
  const std::optional<int64_t> axis = std::cmp_equal(mapper.integer("axis"), rank) ? rank : mapper.axis(rank);
  if (!axis) return;
  const Labels result = mapper.newLabels(2, Role::Regrouped);
  mapper.label(0, joined({Labels(*axis, result[0]), Labels(rank - *axis, result[1])}));
  mapper.setResults(result);
}

/// For a Squeeze that names no axes. Nothing if the rank of its result depends on the sizes.
std::optional<Ints> axesOfOnes(Dims shape) {
  Ints axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Truth isOne = proveEqual(shape[axis], 1);
    if (isOne == Truth::Unknown) return std::nullopt;
    if (isOne == Truth::True) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

void inferSqueeze(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  const auto axes =
      call.gives("axes") ? call.axes(call.staticList("axes"), shape->size()) : axesOfOnes(*shape);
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

bool foldSqueeze(Evaluation& call) {
  constexpr int64_t dropped = -1;
  Ints dims = toInts(call.dims());
  if (auto axes = call.list("axes")) {
    if (!allFromFront(*axes, dims.size())) return false;
    // Runtimes disagree on whether an empty list means all axes or none.
    if (axes->empty() && std::count(dims.begin(), dims.end(), 1) != 0) return false;
    for (int64_t axis : *axes)
      if (std::exchange(dims[axis], dropped) != 1) return false;
  } else {
    std::replace(dims.begin(), dims.end(), int64_t{1}, dropped);
  }
  dims.erase(std::remove(dims.begin(), dims.end(), dropped), dims.end());
  return call.giveReshaped(dims);
}

void mapSqueeze(AxisMapper& mapper) {
  const std::optional<Ints> axes = mapper.gives("axes")
                                       ? mapper.axes(mapper.staticList("axes"), mapper.rank())
                                       : axesOfOnes(mapper.shape(0));
  if (!axes || (axes->empty() && mapper.gives("axes"))) return;
  // Without `axes`, a cut that leaves one index of an axis would take that axis away too.
  if (!mapper.gives("axes")) {
    const Label all = mapper.newLabel(Role::Regrouped);
    mapper.label(0, Labels(mapper.rank(), all));
    return mapper.setResults(Labels(mapper.rank() - axes->size(), all));
  }
  Labels labels = mapper.label(0);
  for (const int64_t axis : *axes)
    mapper.setRole(labels[axis], Role::Fixed);
  llvm::erase_if(labels, [&](Label label) { return mapper.map.roles[label] == Role::Fixed; });
  mapper.setResults(labels);
}

void inferUnsqueeze(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const std::optional<DimVector> given = call.list("axes");
  if (!shape || !given) return;
  const size_t rank = shape->size() + given->size();
  std::optional<Ints> axes = call.axes(call.staticList("axes"), rank);
  if (!axes) return call.set(0, unknownDims(rank));
  std::ranges::sort(*axes);
  DimVector result = copyOf(*shape);
  for (const int64_t axis : *axes)
    result.insert(result.begin() + axis, 1);
  call.set(0, result, call.input(0).elements);
}

bool foldUnsqueeze(Evaluation& call) {
  // Exporters also give one axis as a scalar.
  auto axes = call.input(1) && call.input(1).rank() == 0 ? call.elements(1) : call.list("axes");
  if (!axes || !allFromFront(*axes, call.dims().size() + axes->size())) return false;
  Ints dims(call.dims().size() + axes->size(), 0);
  for (int64_t axis : *axes)
    dims[axis] = 1;
  auto next = call.dims().begin();
  for (int64_t& dim : dims)
    if (dim == 0) dim = *next++;
  return call.giveReshaped(dims);
}

void mapUnsqueeze(AxisMapper& mapper) {
  std::optional<Ints> axes = mapper.staticList("axes");
  if (!axes || !allFromFront(*axes, mapper.rank() + axes->size())) return;
  std::ranges::sort(*axes);
  Labels labels = mapper.label(0);
  for (const int64_t axis : *axes)
    labels.insert(labels.begin() + axis, mapper.newLabel(Role::Added));
  mapper.setResults(labels);
}

} // namespace

Records reshapingRecords() {
  static constexpr Record records[] = {
      {Op::Flatten, {Movement, Reshaping}, inferFlatten, foldFlatten, mapFlatten},
      {Op::Reshape, {Movement, Reshaping}, inferReshape, foldReshape, mapReshape},
      {Op::Squeeze, {Movement, Reshaping}, inferSqueeze, foldSqueeze, mapSqueeze},
      {Op::Unsqueeze, {Movement, Reshaping}, inferUnsqueeze, foldUnsqueeze, mapUnsqueeze},
  };
  return records;
}

} // namespace graft::ops
