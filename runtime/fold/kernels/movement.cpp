// Operators that rearrange elements in a regular pattern.
#include "runtime/fold/deferred.h"
#include "runtime/fold/fold.h"
#include "runtime/fold/kernels/kernels.h"

#include <cstring>

namespace graft::fold {
namespace {

bool transposeAxes(Call& call) {
  const auto permutation = permutationOf(call);
  if (!permutation) return false;
  Ints dims;
  for (int64_t axis : *permutation)
    dims.push_back(call.dims()[axis]);
  return call.giveView(dims, View::permuted(call.dims(), *permutation));
}

std::optional<AxisSlice> sliceAxis(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (step == 0) return std::nullopt;
  // Going backwards, ONNX Runtime takes these ends for "to the first element", and ONNX for "nothing".
  if (step < 0 && (end == INT32_MAX || end == INT64_MAX)) return std::nullopt;
  if (size == 0) return AxisSlice{0, 1, 0};
  // Runtimes disagree on whether this takes the first element or nothing.
  if (step < 0 && start < -size) return std::nullopt;
  if (start < 0) start += size;
  if (end < 0) end += size;
  step = std::clamp(step, -size, size);
  start = std::clamp<int64_t>(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? std::clamp(end, start, size) : std::clamp<int64_t>(end, -1, start);
  const int64_t count = ceilDiv(std::abs(end - start), std::abs(step));
  return AxisSlice{start, count > 1 ? step : 1, count};
}

bool sliceAxes(Call& call) {
  const auto slices = slicesOf(call);
  if (!slices) return false;
  Ints dims, strides = stridesOf(call.dims());
  int64_t offset = 0;
  for (const AxisSlice& taken : *slices) {
    offset += taken.begin * strides[dims.size()];
    strides[dims.size()] *= taken.step;
    dims.push_back(taken.count);
  }
  return call.giveView(dims, View(dims, strides, offset));
}

// Each piece is a Slice, so that it can be deferred alone.
bool split(Call& call) {
  const auto axis = call.axis();
  const auto sizes = axis ? splitSizesOf(call, *axis) : std::nullopt;
  if (!sizes || !call.canAfford(call.type(), call.dims())) return false;
  Tensor whole = call.input(0);
  // Small pieces are computed at once, and each would read all of the data again.
  if ((whole.isDeferred() || whole.fileRange()) && whole.byteSize() / sizes->size() < leastDeferredBytes) {
    auto bytes = whole.read();
    if (!bytes) return false;
    whole = Tensor(call.type(), call.dims(), *std::move(bytes));
  }
  int64_t begin = 0;
  for (int64_t size : *sizes) {
    if (!call.give(slice(whole, *axis, begin, begin + size))) return false;
    begin += size;
  }
  return true;
}

bool concat(Call& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  Ints dims = toInts(call.dims());
  int64_t total = 0;
  for (const Tensor& piece : call.inputs()) {
    if (piece.rank() != dims.size()) return false;
    dims[*axis] = piece.dims()[*axis];
    total += dims[*axis];
    if (!areEqual(dims, piece.dims()) || total > maxElementCount) return false;
  }
  dims[*axis] = total;
  if (call.inputs().size() == 1) return call.giveReshaped(dims);
  return call.produce(call.type(), dims, [&](std::byte* target) {
    const AroundAxis shape(dims, *axis);
    const size_t step = shape.inner * laneWidth(call.type());
    for (size_t position = 0; position < call.inputs().size(); ++position) {
      const size_t length = call.input(position).dims()[*axis] * step;
      if (length == 0) continue;
      const std::byte* source = call.lanes(position);
      for (int64_t row = 0; row < shape.outer; ++row)
        std::memcpy(target + row * total * step, source + row * length, length);
      target += length;
    }
  });
}

bool expand(Call& call) {
  auto dims = call.list("shape");
  return dims && broadcastWith(*dims, call.dims()) && areReasonable(*dims) &&
         call.giveView(*dims, View::broadcast(call.dims(), *dims));
}

bool tile(Call& call) {
  const auto repeats = call.list("repeats");
  if (!repeats || repeats->size() != call.dims().size()) return false;
  Ints from, to, dims;
  for (size_t axis = 0; axis < repeats->size(); ++axis) {
    from.append({1, call.dims()[axis]});
    to.append({(*repeats)[axis], call.dims()[axis]});
    if (!areReasonable(Dims(to).last(2))) return false;
    dims.push_back(product(Dims(to).last(2)));
  }
  return areReasonable(to) && call.giveView(dims, View::broadcast(from, to));
}

/// The `blocksize` of DepthToSpace or SpaceToDepth, if it and the input's rank are valid.
std::optional<int64_t> blockSizeOf(const Call& call) {
  const int64_t block = call.intAttribute("blocksize");
  if (call.dims().size() != 4 || block < 1 || !areReasonable(Ints{block, block, product(call.dims())}))
    return std::nullopt;
  return call.input(0).elementCount() == 0 ? std::nullopt : std::optional(block);
}

bool depthToSpace(Call& call) {
  const auto block = blockSizeOf(call);
  const std::string_view mode = call.stringAttribute("mode", "DCR");
  if (!block || call.dims()[1] % (*block * *block) != 0 || (mode != "DCR" && mode != "CRD")) return false;
  const int64_t b = *block, n = call.dims()[0], c = call.dims()[1] / (b * b), h = call.dims()[2],
                w = call.dims()[3];
  return call.giveView(Ints{n, c, h * b, w * b},
                       mode == "DCR" ? View::permuted(Ints{n, b, b, c, h, w}, Ints{0, 3, 4, 1, 5, 2})
                                     : View::permuted(Ints{n, c, b, b, h, w}, Ints{0, 1, 4, 2, 5, 3}));
}

bool spaceToDepth(Call& call) {
  const auto block = blockSizeOf(call);
  const std::string_view mode = call.stringAttribute("mode", "DCR");
  if (!block || call.dims()[2] % *block != 0 || call.dims()[3] % *block != 0) return false;
  if (mode != "DCR" && mode != "CRD") return false;
  const int64_t b = *block, n = call.dims()[0], c = call.dims()[1], h = call.dims()[2] / b,
                w = call.dims()[3] / b;
  const Ints order = mode == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  return call.giveView(Ints{n, c * b * b, h, w}, View::permuted(Ints{n, c, h, b, w, b}, order));
}

/// Pads or crops the first input. Its pads are those before each axis, then those after.
class Padding {
public:
  enum class Mode : uint8_t { Constant, Edge, Reflect, Wrap };

  Padding(Call& call, Mode mode, Ints pads) : call_(call), mode_(mode), pads_(std::move(pads)) {}

  /// `filler` is the lane for Mode::Constant.
  bool produce(const std::byte* filler) {
    const Dims from = call_.dims();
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
    for (int64_t rows = product(Dims(dims_).first(last)); rows > 0; --rows, nextPosition(position, dims_)) {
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

  Call& call_;
  Mode mode_;
  Ints pads_, dims_;
};

std::optional<Padding::Mode> padModeOf(const Call& call) {
  const std::string_view mode = call.stringAttribute("mode");
  if (mode == "constant") return Padding::Mode::Constant;
  if (mode == "edge") return Padding::Mode::Edge;
  if (mode == "reflect") return Padding::Mode::Reflect;
  if (mode == "wrap" && call.version() >= 19) return Padding::Mode::Wrap;
  return std::nullopt;
}

bool pad(Call& call) {
  const size_t rank = call.dims().size();
  const auto mode = padModeOf(call);
  const auto given = call.list("pads");
  Ints axes = call.list("axes").value_or(firstAxes(rank));
  if (!mode || !given || !normalizeAxes(axes, rank) || given->size() != 2 * axes.size()) return false;
  Ints pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[axes[i]] = (*given)[i];
    pads[rank + axes[i]] = (*given)[axes.size() + i];
  }
  Padding padding(call, *mode, std::move(pads));
  if (call.input(2)) return call.input(2).elementCount() == 1 && padding.produce(call.lanes(2));
  alignas(16) std::byte filler[16];
  const float value = call.floatAttribute("value");
  return (call.attribute("value") ? storeNumbers(call.type(), &value, 1, filler)
                                  : writeZero(call.type(), filler)) &&
         padding.produce(filler);
}

bool centerCropPad(Call& call) {
  const size_t rank = call.dims().size();
  const auto sizes = call.list("shape");
  Ints axes = call.list("axes").value_or(firstAxes(rank));
  if (!sizes || !areReasonable(*sizes) || !normalizeAxes(axes, rank) || sizes->size() != axes.size())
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

std::optional<Ints> permutationOf(Call& call) {
  const size_t rank = call.dims().size();
  auto given = call.list("perm");
  if (!given) {
    Ints reversed = firstAxes(rank);
    std::reverse(reversed.begin(), reversed.end());
    return reversed;
  }
  Ints normal = *given;
  return given->size() == rank && normalizeAxes(normal, rank) && normal == *given ? given : std::nullopt;
}

std::optional<llvm::SmallVector<AxisSlice, 6>> slicesOf(Call& call) {
  const auto starts = call.list("starts"), ends = call.list("ends");
  if (!starts || !ends || call.dims().empty()) return std::nullopt;
  const size_t count = starts->size();
  Ints axes = call.list("axes").value_or(firstAxes(count));
  const Ints steps = call.list("steps").value_or(Ints(count, 1));
  if (ends->size() != count || axes.size() != count || steps.size() != count ||
      !normalizeAxes(axes, call.dims().size()))
    return std::nullopt;
  llvm::SmallVector<AxisSlice, 6> slices;
  for (int64_t size : call.dims())
    slices.push_back({0, 1, size});
  for (size_t i = 0; i < count; ++i) {
    const auto taken = sliceAxis(call.dims()[axes[i]], (*starts)[i], (*ends)[i], steps[i]);
    if (!taken) return std::nullopt;
    slices[axes[i]] = *taken;
  }
  return slices;
}

std::optional<Ints> splitSizesOf(Call& call, int64_t axis) {
  const auto count = static_cast<int64_t>(call.outputCount());
  int64_t left = call.dims()[axis];
  const bool mayBeUneven = call.attribute("num_outputs") != nullptr;
  if (auto sizes = call.list("split")) {
    for (int64_t size : *sizes) {
      if (size < 0 || size > left) return std::nullopt;
      left -= size;
    }
    return left == 0 && std::ssize(*sizes) == count && !mayBeUneven ? sizes : std::nullopt;
  }
  if (call.version() >= 18 ? call.intAttribute("num_outputs") != count : left % count != 0)
    return std::nullopt;
  Ints sizes(count, ceilDiv(left, count));
  sizes.back() = left - (count - 1) * sizes[0];
  if (mayBeUneven && sizes.back() <= 0) return std::nullopt;
  return sizes;
}

Kernel movementKernel(Op op) {
  switch (op) {
  case Op::Transpose: return transposeAxes;
  case Op::Slice: return sliceAxes;
  case Op::Split: return split;
  case Op::Concat: return concat;
  case Op::Expand: return expand;
  case Op::Tile: return tile;
  case Op::DepthToSpace: return depthToSpace;
  case Op::SpaceToDepth: return spaceToDepth;
  case Op::Pad: return pad;
  case Op::CenterCropPad: return centerCropPad;
  default: return nullptr;
  }
}

} // namespace graft::fold
