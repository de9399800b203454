// Convolutions and pools.
#include "runtime/shape/ops/functions.h"
#include "runtime/support/text.h"

namespace graft::shape {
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
std::optional<Geometry> readGeometry(Call& call, size_t axisCount, std::optional<size_t> weight) {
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

/// The batch, the channels, and for each spatial axis what `resize` gives.
void setWindowed(Call& call, Dim channels, std::optional<size_t> weight,
                 FunctionRef<Dim(size_t axis, Dim size, const Window&, bool padsToSame)> resize) {
  std::optional<Dims> shape = call.shape(0, 3);
  if (weight && shape) call.shape(*weight, shape->size(), shape->size());
  if (weight && !shape) shape = call.shape(*weight, 3);
  if (!shape) return;
  DimVector result = unknownDims(shape->size());
  result[0] = call.dim(0, 0);
  result[1] = channels;
  if (const std::optional<Geometry> geometry = readGeometry(call, shape->size() - 2, weight))
    for (size_t i = 0; i < geometry->windows.size(); ++i)
      result[i + 2] =
          resize(i, call.dim(0, static_cast<int64_t>(i) + 2), geometry->windows[i], geometry->padsToSame);
  for (size_t i = 0; i < call.outputCount(); ++i)
    call.set(i, result);
}

void inferConv(Call& call) {
  const size_t weight = call.node().is(Op::QLinearConv) ? 3 : 1;
  call.requireEqual(call.dim(0, 1), call.dim(weight, 1) * call.integer("group"));
  setWindowed(call, call.dim(weight, 0), weight,
              [&](size_t, Dim size, const Window& window, bool padsToSame) {
                const Dim count = padsToSame ? ceilDiv(size, window.stride)
                                             : floorDiv(travel(size, window), window.stride) + 1;
                call.requirePositive(count);
                return count;
              });
}

/// The size that `output_shape` or MaxUnpool's last input states, which may have the batch and channels too.
Dim statedSize(Dims sizes, size_t axis, size_t axisCount) {
  return sizes.size() == axisCount || sizes.size() == axisCount + 2 ? sizes.last(axisCount)[axis]
                                                                    : Dim::unknown();
}

Dim unpooledSize(Dim size, const Window& window) {
  return (size - 1) * window.stride + window.extent - window.padBefore - window.padAfter;
}

void inferConvTranspose(Call& call) {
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

Dim pooledSize(Call& call, Dim size, const Window& window, bool roundsUp) {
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

void inferPool(Call& call) {
  const bool roundsUp = call.integer("ceil_mode") != 0;
  setWindowed(call, call.dim(0, 1), std::nullopt,
              [&](size_t, Dim size, const Window& window, bool padsToSame) {
                if (!padsToSame) return pooledSize(call, size, window, roundsUp);
                // ONNX Runtime pads as if there were no dilation.
                if (window.isDilated) return call.dispute();
                const bool mayOvercount = roundsUp && call.version() < 22 && size.isStatic() &&
                                          proveLess(window.extent, window.stride) == Truth::True;
                return mayOvercount ? call.dispute() : ceilDiv(size, window.stride);
              });
}

void inferMaxUnpool(Call& call) {
  const DimVector stated = call.list(2).value_or(DimVector());
  setWindowed(call, call.dim(0, 1), std::nullopt, [&](size_t axis, Dim size, const Window& window, bool) {
    return call.has(2) ? statedSize(stated, axis, call.input(0).dims.size() - 2) : unpooledSize(size, window);
  });
}

void inferGlobalPool(Call& call) {
  const std::optional<Dims> shape = call.shape(0, 2);
  if (shape) call.set(0, concatenated({shape->first(2), DimVector(shape->size() - 2, 1)}));
}

void inferRoiAlign(Call& call) {
  call.set(0, {call.dim(1, 0), call.dim(0, 1), call.integer("output_height"), call.integer("output_width")});
}

} // namespace

void addWindows(FunctionTable& table) {
  table.add({Op::Conv, Op::ConvInteger, Op::DeformConv, Op::QLinearConv}, inferConv);
  table.add(Op::ConvTranspose, inferConvTranspose);
  table.add({Op::AveragePool, Op::LpPool, Op::MaxPool}, inferPool);
  table.add(Op::MaxUnpool, inferMaxUnpool);
  table.add({Op::GlobalAveragePool, Op::GlobalLpPool, Op::GlobalMaxPool}, inferGlobalPool);
  table.add(Op::RoiAlign, inferRoiAlign);
}

} // namespace graft::shape
