#include "runtime/ops/interpolation.h"

#include "runtime/fold/blocks.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <cstring>

namespace graft::ops {
namespace {

using namespace fold;

struct Tap {
  int64_t index;
  double weight;
};

/// What one index of the result reads. Empty if it lies outside the input, and is extrapolated.
using Taps = llvm::SmallVector<Tap, 2>;
/// By index of the result.
using Filter = std::vector<Taps>;

/// Where an index of the result lies in the input. NaN for an unknown transformation.
template <class Real>
Real coordinateOf(std::string_view transformation, const ResampledAxis& axis, int64_t index) {
  const Real x = index, from = axis.from, to = axis.to, scale = axis.scale, half = 0.5;
  const Real start = axis.start, end = axis.end;
  if (transformation == "asymmetric") return x / scale;
  if (transformation == "half_pixel") return (x + half) / scale - half;
  if (transformation == "pytorch_half_pixel") return to > 1 ? (x + half) / scale - half : 0;
  if (transformation == "tf_half_pixel_for_nn") return (x + half) / scale;
  if (transformation == "align_corners") return to > 1 ? x * (from - 1) / (to - 1) : 0;
  if (transformation == "half_pixel_symmetric")
    return from / 2 * (1 - to / (scale * from)) + (x + half) / scale - half;
  if (transformation != "tf_crop_and_resize") return NAN;
  return to > 1 ? start * (from - 1) + x * (end - start) * (from - 1) / (to - 1)
                : (start + end) * (from - 1) / 2;
}

/// NaN for an unknown mode.
double nearestTo(double x, std::string_view mode) {
  if (mode == "floor") return std::floor(x);
  if (mode == "ceil") return std::ceil(x);
  if (mode == "round_prefer_floor") return std::ceil(x - 0.5);
  return mode == "round_prefer_ceil" ? std::floor(x + 0.5) : NAN;
}

std::optional<Taps> nearestTap(const Interpolation& how, const ResampledAxis& axis, double wide,
                               double narrow) {
  const auto pick = [&](double x) {
    return std::clamp<double>(nearestTo(x, how.nearestMode), 0, axis.from - 1);
  };
  // ONNX Runtime mixes both precisions in this one, so its result may be neither's.
  const double error = how.coordinateTransformation == "half_pixel_symmetric" ? 1e-6 * axis.from : 0;
  if (pick(wide - error) != pick(wide + error)) return std::nullopt;
  // Some releases of ONNX Runtime take what is almost a tie for one.
  const double tie = std::floor(narrow) + 0.5, snapped = std::abs(narrow - tie) < 2e-6 ? tie : narrow;
  if (pick(wide) != pick(narrow) || pick(wide) != pick(snapped)) return std::nullopt;
  return Taps{{static_cast<int64_t>(pick(wide)), 1}};
}

/// Keys' cubic convolution kernel, for a distance below 2.
double cubicWeight(double distance, double a) {
  return distance <= 1 ? 1 + distance * distance * ((a + 2) * distance - (a + 3))
                       : a * (distance - 1) * (distance - 2) * (distance - 2);
}

Taps weightedTaps(const Interpolation& how, const ResampledAxis& axis, double x) {
  const bool isCubic = how.mode == "cubic";
  const double stretch = how.antialiases ? std::max(1 / axis.scale, 1.0) : 1;
  const double radius = (isCubic ? 2 : 1) * stretch;
  Taps taps;
  double total = 0;
  for (auto index = static_cast<int64_t>(std::floor(x - radius)) + 1; index < x + radius; ++index) {
    const int64_t inside = std::clamp<int64_t>(index, 0, axis.from - 1);
    if (how.excludesOutside && inside != index) continue;
    const double distance = std::abs(index - x) / stretch;
    taps.push_back({inside, isCubic ? cubicWeight(distance, how.cubicCoefficient) : 1 - distance});
    total += taps.back().weight;
  }
  for (Tap& tap : taps)
    tap.weight /= total;
  return taps;
}

std::optional<Filter> filterOf(const Interpolation& how, const ResampledAxis& axis) {
  const bool crops = how.coordinateTransformation == "tf_crop_and_resize";
  const auto isOutside = [&](double x) { return crops && (x < 0 || x > axis.from - 1); };
  Filter filter(axis.to);
  for (int64_t index = 0; index < axis.to; ++index) {
    const auto wide = coordinateOf<double>(how.coordinateTransformation, axis, index);
    const auto narrow = coordinateOf<float>(how.coordinateTransformation, axis, index);
    if (!std::isfinite(wide) || isOutside(wide) != isOutside(narrow)) return std::nullopt;
    // ONNX Runtime copies an axis whose scale is 1, whatever its coordinates.
    if (axis.scale == 1) {
      if (wide != index) return std::nullopt;
      filter[index] = {{index, 1}};
    } else if (!isOutside(wide)) {
      std::optional<Taps> taps =
          how.mode == "nearest" ? nearestTap(how, axis, wide, narrow) : weightedTaps(how, axis, wide);
      if (!taps || taps->empty()) return std::nullopt;
      filter[index] = *std::move(taps);
    }
  }
  return filter;
}

std::vector<double> filtered(const std::vector<double>& numbers, AroundAxis shape, const Filter& filter) {
  std::vector<double> result(shape.outer * filter.size() * shape.inner);
  double* row = result.data();
  for (int64_t outer = 0; outer < shape.outer; ++outer) {
    for (const Taps& taps : filter) {
      for (const auto [index, weight] : taps)
        for (int64_t i = 0; i < shape.inner; ++i)
          row[i] += weight * numbers[(outer * shape.size + index) * shape.inner + i];
      row += shape.inner;
    }
  }
  return result;
}

void blend(Evaluation& call, std::span<const Filter> filters, std::byte* target) {
  std::vector<double> numbers = numbersOf<double>(call, 0);
  Ints dims = toInts(call.dims());
  // Axes that shrink go first, so that no step is larger than both the input and the result.
  for (const bool shrinks : {true, false}) {
    for (const auto [axis, filter] : llvm::enumerate(filters)) {
      if ((std::ssize(filter) < call.dims()[axis]) != shrinks) continue;
      numbers = filtered(numbers, AroundAxis(dims, axis), filter);
      dims[axis] = std::ssize(filter);
    }
  }
  storeNumbers(call.type(), numbers.data(), numbers.size(), target);
}

/// Calls `visit` for each element of the result, with the offset of the first element that it reads, or with
/// nothing if it is extrapolated.
void forEachSource(StaticDims from, StaticDims to, std::span<const Filter> filters,
                   FunctionRef<void(std::optional<int64_t>)> visit) {
  Ints position(to.size());
  for (int64_t left = product(to); left > 0; --left, nextPosition(position, to)) {
    std::optional<int64_t> offset = 0;
    for (size_t axis = 0; offset && axis < to.size(); ++axis) {
      const Taps& taps = filters[axis][position[axis]];
      offset = taps.empty() ? std::nullopt : std::optional(*offset * from[axis] + taps[0].index);
    }
    visit(offset);
  }
}

} // namespace

bool interpolate(Evaluation& call, const Interpolation& how, std::span<const ResampledAxis> axes) {
  const ElementType type = call.type();
  const Ints dims(llvm::map_range(axes, [](const ResampledAxis& axis) { return axis.to; }));
  const bool blends = how.mode == "linear" || how.mode == "cubic";
  if (!(blends ? isFloat(type) : how.mode == "nearest") || !call.canAfford(type, dims)) return false;
  std::vector<Filter> filters;
  bool extrapolates = false;
  for (const ResampledAxis& axis : axes) {
    std::optional<Filter> filter = filterOf(how, axis);
    if (!filter) return false;
    extrapolates |= llvm::any_of(*filter, [](const Taps& taps) { return taps.empty(); });
    filters.push_back(*std::move(filter));
  }
  std::byte outside[sizeof(double)];
  if (extrapolates && !(isFloat(type) && storeNumbers(type, &how.extrapolationValue, 1, outside)))
    return false;
  // Runtimes differ on which neighbours an infinity spoils through a weight of 0.
  if (blends && !llvm::all_of(numbersOf<double>(call, 0), [](double x) { return std::isfinite(x); }))
    return false;

  return call.produce(type, dims, [&](std::byte* target) {
    if (blends) blend(call, filters, target);
    const std::byte* source = call.lanes(0);
    const size_t width = laneWidth(type);
    forEachSource(call.dims(), dims, filters, [&](std::optional<int64_t> offset) {
      if (!offset || !blends) std::memcpy(target, offset ? source + *offset * width : outside, width);
      target += width;
    });
  });
}

} // namespace graft::ops
