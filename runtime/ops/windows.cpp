// Convolutions and pools.
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

/// How a window moves along one spatial axis.
struct Window {
  /// With its dilation.
  Dim extent;
  Dim stride, padBefore, padAfter;
  bool isDilated;
};

struct Geometry {
  llvm::SmallVector<Window, 3> windows;
  bool padsToSame;
};

/// `weight` gives the kernel where the attribute does not.
std::optional<Geometry> readGeometry(Inference& call, size_t axisCount, std::optional<size_t> weight) {
  const auto kernel = call.integers("kernel_shape"), strides = call.integers("strides");
  const auto dilations = call.integers("dilations");
  const std::string_view autoPad = call.text("auto_pad");
  const auto pads = call.integers("pads");
  const auto fits = [](std::span<const int64_t> list, size_t size) {
    return list.empty() || list.size() == size;
  };
  if (!fits(kernel, axisCount) || !fits(strides, axisCount) || !fits(dilations, axisCount) ||
      !fits(pads, 2 * axisCount)) {
    call.contradict(concat("kernel_shape, strides, dilations or pads do not fit rank ", axisCount + 2));
    return std::nullopt;
  }
  // The specification forbids pads beside auto_pad, and runtimes differ on which wins.
  const bool padsItself = !autoPad.empty() && autoPad != "NOTSET";
  if (padsItself && llvm::any_of(pads, [](int64_t pad) { return pad != 0; })) return std::nullopt;

  const auto at = [](std::span<const int64_t> list, size_t i, Dim otherwise) {
    return list.empty() ? otherwise : list[i];
  };
  Geometry geometry{.padsToSame = autoPad.starts_with("SAME")};
  for (size_t i = 0; i < axisCount; ++i) {
    const Dim size = at(kernel, i, weight ? call.dim(*weight, static_cast<int64_t>(i) + 2) : Dim::unknown());
    const Dim dilation = at(dilations, i, 1);
    if (at(strides, i, 1).value() < 1 || dilation.value() < 1) return std::nullopt;
    geometry.windows.push_back({(size - 1) * dilation + 1, at(strides, i, 1), at(pads, i, 0),
                                at(pads, i + axisCount, 0), dilation != 1});
  }
  return geometry;
}

/// How far the window can move.
Dim travel(Dim size, const Window& window) {
  return size + window.padBefore + window.padAfter - window.extent;
}

/// Only ONNX Runtime's quantized operators can have their channels last.
int64_t channelAxis(const Inference& call) { return call.integer("channels_last") != 0 ? -1 : 1; }

/// The batch, the channels, and for each spatial axis what `resize` gives.
void setWindowed(Inference& call, Dim channels, std::optional<size_t> weight,
                 FunctionRef<Dim(size_t axis, Dim size, const Window&, bool padsToSame)> resize) {
  std::optional<Dims> shape = call.shape(0, 3);
  if (weight && shape) call.shape(*weight, shape->size(), shape->size());
  if (weight && !shape) shape = call.shape(*weight, 3);
  if (!shape) return;
  DimVector result = unknownDims(shape->size());
  result[0] = call.dim(0, 0);
  const bool endsInChannels = channelAxis(call) < 0;
  (endsInChannels ? result.back() : result[1]) = channels;
  if (const std::optional<Geometry> geometry = readGeometry(call, shape->size() - 2, weight))
    for (size_t i = 0, axis = endsInChannels ? 1 : 2; i < geometry->windows.size(); ++i, ++axis)
      result[axis] =
          resize(i, call.dim(0, static_cast<int64_t>(axis)), geometry->windows[i], geometry->padsToSame);
  for (size_t i = 0; i < call.outputCount(); ++i)
    call.set(i, result);
}

void inferConv(Inference& call) {
  const size_t weight = call.node().operatorName().type == nameOf(Op::QLinearConv) ? 3 : 1;
  call.requireEqual(call.dim(0, channelAxis(call)), call.dim(weight, 1) * call.integer("group", 1));
  setWindowed(call, call.dim(weight, 0), weight,
              [&](size_t, Dim size, const Window& window, bool padsToSame) {
                const Dim count = padsToSame ? ceilDiv(size, window.stride)
                                             : floorDiv(travel(size, window), window.stride) + 1;
                call.requirePositive(count);
                return count;
              });
}

/// Labels data of shape [batch, channels, …] and the results, which have the label `channels`. `kernel` is
/// the size of the window.
Labels mapSliding(AxisMapper& mapper, Label channels, Dims kernel) {
  const Labels data = mapper.label(0);
  Labels result{data[0], channels};
  const bool statesPads = mapper.text("auto_pad") == "NOTSET" || mapper.text("auto_pad") == "VALID";
  for (const auto [i, label] : llvm::enumerate(llvm::drop_begin(data, 2))) {
    const auto entry = [&](std::string_view name, int64_t otherwise) {
      return i < mapper.integers(name).size() ? mapper.integers(name)[i] : otherwise;
    };
    result.push_back(mapper.newLabel());
    mapper.addWindow({.result = result.back(),
                      .operand = label,
                      .count = Dim::unknown(),
                      .offset = statesPads ? -Dim(entry("pads", 0)) : Dim::unknown(),
                      .stride = entry("strides", 1),
                      .extent = (kernel[i] - 1) * entry("dilations", 1) + 1});
  }
  mapper.setResults(result);
  return data;
}

void mapConv(AxisMapper& mapper) {
  if (mapper.rank() < 2 || mapper.rank(1) != mapper.rank()) return;
  Labels weight = mapper.label(1);
  const Label channels = weight[0];
  Labels data = mapSliding(mapper, channels, mapper.shape(1).subspan(2));
  mapper.label(2, channels);
  const int64_t groups = mapper.integer("group");
  data[1] = groups == 1 ? weight[1] : channels;
  mapper.label(0, data);
  if (groups == 1) return;
  mapper.setRole(channels, Role::Grouped);
  mapper.setGroups({0, 1, 2}, {0}, groups, "group");
}

/// The size that `output_shape` or MaxUnpool's last input states, which may have the batch and channels too.
Dim statedSize(Dims sizes, size_t axis, size_t axisCount) {
  return sizes.size() == axisCount || sizes.size() == axisCount + 2 ? sizes.last(axisCount)[axis]
                                                                    : Dim::unknown();
}

Dim unpooledSize(Dim size, const Window& window) {
  return (size - 1) * window.stride + window.extent - window.padBefore - window.padAfter;
}

void inferConvTranspose(Inference& call) {
  call.requireEqual(call.dim(0, 1), call.dim(1, 0));
  const auto stated = call.integers("output_shape"), extra = call.integers("output_padding");
  const size_t rank = std::max(call.input(0).dims.size(), call.input(1).dims.size());
  setWindowed(call, call.dim(1, 1) * call.integer("group"), 1,
              [&](size_t axis, Dim size, const Window& window, bool padsToSame) {
                if (!stated.empty()) {
                  const Dim given = statedSize(DimVector(stated.begin(), stated.end()), axis, rank - 2);
                  // ONNX's inference drops the axis if it is to shrink.
                  return size.isStatic() && proveLess(given, size) == Truth::True ? call.dispute() : given;
                }
                const Dim full = unpooledSize(size, window) + (axis < extra.size() ? extra[axis] : 0);
                if (!padsToSame) return full;
                // ONNX's inference adds output_padding on top.
                if (size.isStatic() && full != unpooledSize(size, window)) return call.dispute();
                // Runtimes differ on a kernel that is shorter than its stride.
                return proveLessEqual(size * window.stride, full) == Truth::True ? size * window.stride
                                                                                 : call.dispute();
              });
}

void mapConvTranspose(AxisMapper& mapper) {
  if (mapper.rank() < 2) return;
  const size_t spatialRank = mapper.rank() - 2;
  const Label batch = mapper.newLabel(), inputs = mapper.newLabel();
  const bool isGrouped = mapper.integer("group") != 1;
  const Label outputs = mapper.newLabel(isGrouped ? Role::Fixed : Role::Shared);
  mapper.label(0, joined({batch, inputs, mapper.newLabels(spatialRank, Role::Fixed)}));
  // With groups, the weight's second axis has only the channels of one.
  mapper.label(
      1, joined({inputs, isGrouped ? mapper.newLabel(Role::Fixed) : outputs, mapper.newLabels(spatialRank)}));
  mapper.label(2, outputs);
  mapper.setResults(joined({batch, outputs, mapper.newLabels(spatialRank, Role::Fixed)}));
}

Dim pooledSize(Inference& call, Dim size, const Window& window, bool roundsUp) {
  const Dim room = travel(size, window);
  // Rounding up may not start a window in the padding at the end.
  if (roundsUp) {
    const Dim rounded = ceilDiv(room, window.stride) + 1;
    const Dim count = minOf(rounded, ceilDiv(size + window.padBefore, window.stride));
    // ONNX's inference knows that only from version 22 on, and then never gives 0.
    return count.isStatic() && (call.version() < 22 ? count != rounded : count == 0) ? call.dispute() : count;
  }
  // ONNX and its runtime round toward zero, so a window that just fails to fit still counts. Only in an empty
  // batch may a pooled axis be empty.
  const bool isFilled = call.isPositive(size) || call.isPositive(call.dim(0, 0));
  const Dim leastRoom = travel(std::max<int64_t>(size.lowerBound(), isFilled), window);
  if (leastRoom.lowerBound() >= 0) return floorDiv(room, window.stride) + 1;
  if ((leastRoom + window.stride).lowerBound() > 0) return maxOf(floorDiv(room, window.stride), 0) + 1;
  return truncDiv(room, window.stride) + 1;
}

void inferPool(Inference& call) {
  const bool roundsUp = call.integer("ceil_mode") != 0;
  setWindowed(call, call.dim(0, channelAxis(call)), std::nullopt,
              [&](size_t, Dim size, const Window& window, bool padsToSame) {
                if (!padsToSame) return pooledSize(call, size, window, roundsUp);
                // ONNX Runtime pads as if there were no dilation.
                if (window.isDilated) return call.dispute();
                const bool mayOvercount = roundsUp && call.version() < 22 && size.isStatic() &&
                                          proveLess(window.extent, window.stride) == Truth::True;
                return mayOvercount ? call.dispute() : ceilDiv(size, window.stride);
              });
}

void mapPool(AxisMapper& mapper) {
  const std::span<const int64_t> kernel = mapper.integers("kernel_shape");
  // MaxPool's indices count through all axes.
  if (mapper.rank() != kernel.size() + 2 || mapper.node().output(1)) return;
  const Label channels = mapper.newLabel();
  Labels data = mapSliding(mapper, channels, DimVector(kernel.begin(), kernel.end()));
  data[1] = channels;
  mapper.label(0, data);
}

void inferMaxUnpool(Inference& call) {
  const DimVector stated = call.list(2).value_or(DimVector());
  setWindowed(call, call.dim(0, 1), std::nullopt, [&](size_t axis, Dim size, const Window& window, bool) {
    return call.has(2) ? statedSize(stated, axis, call.input(0).dims.size() - 2) : unpooledSize(size, window);
  });
}

void inferGlobalPool(Inference& call) {
  const std::optional<Dims> shape = call.shape(0, 2);
  if (shape) call.set(0, concatenated({shape->first(2), DimVector(shape->size() - 2, 1)}));
}

void mapGlobalPool(AxisMapper& mapper) {
  if (mapper.rank() >= 2) mapReducing(mapper, StaticDims(firstAxes(mapper.rank())).subspan(2), true);
}

void inferRoiAlign(Inference& call) {
  call.set(0, {call.dim(1, 0), call.dim(0, 1), call.integer("output_height"), call.integer("output_width")});
}

} // namespace

Records windowsRecords() {
  static constexpr Record records[] = {
      {Op::AveragePool, {SlidingWindow}, inferPool, nullptr, mapPool},
      {Op::Conv, {SlidingWindow}, inferConv, nullptr, mapConv},
      {Op::ConvInteger, {SlidingWindow}, inferConv, nullptr, mapBatch},
      {Op::ConvTranspose, {SlidingWindow}, inferConvTranspose, nullptr, mapConvTranspose},
      {Op::DeformConv, {}, inferConv},
      {Op::GlobalAveragePool, {}, inferGlobalPool, nullptr, mapGlobalPool},
      {Op::GlobalLpPool, {}, inferGlobalPool, nullptr, mapGlobalPool},
      {Op::GlobalMaxPool, {}, inferGlobalPool, nullptr, mapGlobalPool},
      {Op::LpPool, {SlidingWindow}, inferPool, nullptr, mapPool},
      {Op::MaxPool, {SlidingWindow}, inferPool, nullptr, mapPool},
      {Op::MaxUnpool, {}, inferMaxUnpool},
      {Op::QLinearConv, {SlidingWindow}, inferConv, nullptr, mapBatch},
      {Op::RoiAlign, {}, inferRoiAlign},
  };
  return records;
}

} // namespace graft::ops
