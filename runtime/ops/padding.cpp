// Operators that add or take away a margin.
#include "runtime/ops/family.h"

#include <cstring>

namespace graft::ops {
namespace {

void inferPad(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  Ints allAxes(shape->size());
  std::iota(allAxes.begin(), allAxes.end(), 0);
  const auto axes = call.has(3) ? call.axes(call.staticList("axes"), shape->size()) : allAxes;
  if (!axes) return call.set(0, unknownDims(shape->size()));
  const DimVector pads = call.list("pads").value_or(unknownDims(2 * axes->size()));
  if (pads.size() != 2 * axes->size())
    return call.contradict(concat(counted(pads.size(), "pad"), " for rank ", axes->size()));
  DimVector result = copyOf(*shape);
  for (size_t i = 0; i < axes->size(); ++i)
    result[(*axes)[i]] = result[(*axes)[i]] + pads[i] + pads[i + axes->size()];
  call.set(0, result);
}

/// Pads or crops the first input. Its pads are those before each axis, then those after.
class Padding {
public:
  enum class Mode : uint8_t { Constant, Edge, Reflect, Wrap };

  Padding(Evaluation& call, Mode mode, Ints pads) : call_(call), mode_(mode), pads_(std::move(pads)) {}

  /// `filler` is the lane for Mode::Constant.
  bool produce(const std::byte* filler) {
    const StaticDims from = call_.dims();
    if (from.empty()) return false;
    for (size_t axis = 0; axis < from.size(); ++axis) {
      if (!isDefined(from[axis], pads_[axis], pads_[from.size() + axis])) return false;
      dims_.push_back(pads_[axis] + from[axis] + pads_[from.size() + axis]);
    }
    return call_.produce(call_.type(), dims_, [&](std::byte* target) { fill(target, filler); });
  }

private:
  static constexpr int64_t outside = -1;

  /// Leaves out the cases on which runtimes disagree.
  bool isDefined(int64_t size, int64_t before, int64_t after) const {
    const int64_t least = std::min(before, after), most = std::max(before, after);
    if (least < -size || most > maxElementCount || (most < 0 && before + after < -size)) return false;
    if (mode_ == Mode::Constant) return true;
    if (most <= 0) return size + before + after > 0;
    return least >= 0 && size > 0 && (mode_ == Mode::Edge || most < size + (mode_ == Mode::Wrap ? 1 : 0));
  }

  int64_t sourceIndex(size_t axis, int64_t position) const {
    const int64_t size = call_.dims()[axis], index = position - pads_[axis];
    if (index >= 0 && index < size) return index;
    switch (mode_) {
    case Mode::Edge: return index < 0 ? 0 : size - 1;
    case Mode::Reflect: return index < 0 ? -index : 2 * (size - 1) - index;
    case Mode::Wrap: return index < 0 ? index + size : index - size;
    default: return outside;
    }
  }

  void fill(std::byte* target, const std::byte* filler) {
    const size_t last = dims_.size() - 1, width = laneWidth(call_.type());
    const Ints strides = stridesOf(call_.dims());
    Ints position(last);
    for (int64_t rows = product(StaticDims(dims_).first(last)); rows > 0;
         --rows, nextPosition(position, dims_)) {
      int64_t row = 0;
      for (size_t axis = 0; axis < last && row != outside; ++axis) {
        const int64_t index = sourceIndex(axis, position[axis]);
        row = index == outside ? outside : row + index * strides[axis];
      }
      if (row == outside)
        fillLanes(target, filler, width, dims_[last]);
      else
        fillRow(target, call_.lanes(0) + row * width, filler, width);
      target += dims_[last] * width;
    }
  }

  void fillRow(std::byte* target, const std::byte* source, const std::byte* filler, size_t width) const {
    const size_t last = dims_.size() - 1;
    const int64_t length = dims_[last], keptEnd = std::min(length, pads_[last] + call_.dims()[last]);
    for (int64_t column = 0, run = 1; column < length; column += run) {
      const int64_t index = sourceIndex(last, column);
      run = column >= pads_[last] && column < keptEnd ? keptEnd - column : 1;
      std::memcpy(target + column * width, index == outside ? filler : source + index * width, run * width);
    }
  }

  Evaluation& call_;
  Mode mode_;
  Ints pads_, dims_;
};

std::optional<Padding::Mode> padModeOf(const Evaluation& call) {
  const std::string_view mode = call.text("mode");
  if (mode == "constant") return Padding::Mode::Constant;
  if (mode == "edge") return Padding::Mode::Edge;
  if (mode == "reflect") return Padding::Mode::Reflect;
  if (mode == "wrap" && call.version() >= 19) return Padding::Mode::Wrap;
  return std::nullopt;
}

bool foldPad(Evaluation& call) {
  const size_t rank = call.dims().size();
  const auto mode = padModeOf(call);
  const auto given = call.list("pads");
  Ints axes = call.list("axes").value_or(firstAxes(rank));
  if (!mode || !given || !allFromFront(axes, rank) || given->size() != 2 * axes.size()) return false;
  Ints pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[axes[i]] = (*given)[i];
    pads[rank + axes[i]] = (*given)[axes.size() + i];
  }
  Padding padding(call, *mode, std::move(pads));
  if (call.input(2)) return call.input(2).elementCount() == 1 && padding.produce(call.lanes(2));
  alignas(16) std::byte filler[16];
  const float value = call.real("value");
  return (call.attribute("value") ? storeNumbers(call.type(), &value, 1, filler)
                                  : writeZero(call.type(), filler)) &&
         padding.produce(filler);
}

void mapPad(AxisMapper& mapper) {
  const size_t rank = mapper.rank();
  const auto axes = mapper.gives("axes") ? mapper.axes(mapper.staticList("axes"), rank) : firstAxes(rank);
  const std::optional<DimVector> pads = mapper.list("pads");
  if (!axes || !pads || pads->size() != 2 * axes->size()) return;
  Labels labels = mapper.label(0);
  for (const auto [i, axis] : llvm::enumerate(*axes)) {
    const Dim before = (*pads)[i], after = (*pads)[i + axes->size()];
    if (before == 0 && after == 0) continue;
    // A negative pad crops.
    const Dim kept = mapper.dim(0, axis) + minOf(before, 0) + minOf(after, 0);
    const Label operand = std::exchange(labels[axis], mapper.newLabel());
    mapper.addWindow({labels[axis], operand, kept, maxOf(before, 0), maxOf(-before, 0)});
  }
  mapper.setResults(labels);
  mapper.worksAlong("axes", *axes);
}

void inferCenterCropPad(Inference& call) {
  setAlongAxes(call, [&](Dims) { return call.list(1).value_or(DimVector()); });
}

bool foldCenterCropPad(Evaluation& call) {
  const size_t rank = call.dims().size();
  const auto sizes = call.list("shape");
  Ints axes = call.list("axes").value_or(firstAxes(rank));
  if (!sizes || !areReasonable(*sizes) || !allFromFront(axes, rank) || sizes->size() != axes.size())
    return false;
  Ints pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t change = (*sizes)[i] - call.dims()[axes[i]];
    pads[axes[i]] = change / 2;
    pads[rank + axes[i]] = change - change / 2;
  }
  alignas(16) std::byte zero[16];
  return writeZero(call.type(), zero) &&
         Padding(call, Padding::Mode::Constant, std::move(pads)).produce(zero);
}

} // namespace

Records paddingRecords() {
  static constexpr Record records[] = {
      {Op::CenterCropPad, {}, inferCenterCropPad, foldCenterCropPad},
      {Op::Pad, {}, inferPad, foldPad, mapPad},
  };
  return records;
}

} // namespace graft::ops
