// Operators that resample images and signals.
#include "runtime/fold/blocks.h"
#include "runtime/ops/family.h"
#include "runtime/ops/interpolation.h"

#include <cmath>

namespace graft::ops {
namespace {

/// The size that runtimes come to whether they work in float or in double, if they agree.
Dim agreedSize(double narrow, double wide) {
  return narrow == wide && wide >= 0 && wide < 0x1p53 ? Dim(static_cast<int64_t>(wide)) : Dim::unknown();
}

Dim scaledSize(Dim size, std::optional<double> scale) {
  if (!scale) return Dim::unknown();
  if (size.isStatic()) {
    const auto length = static_cast<double>(size.value());
    return agreedSize(std::floor(static_cast<float>(length) * static_cast<float>(*scale)),
                      std::floor(length * *scale));
  }
  // Only a short binary fraction multiplies without rounding.
  constexpr int64_t denominator = 64;
  const double numerator = *scale * denominator;
  if (numerator != std::floor(numerator) || !(numerator > 0 && numerator < 0x1p20)) return Dim::unknown();
  return floorDiv(size * static_cast<int64_t>(numerator), denominator);
}

/// For keep_aspect_ratio_policy: every axis takes the scale of one.
DimVector keepAspectRatio(Dims from, Dims to, bool mayGrow) {
  std::optional<size_t> chosen;
  const auto ratio = [&](size_t i) {
    return static_cast<double>(to[i].value()) / static_cast<double>(from[i].value());
  };
  for (size_t i = 0; i < from.size(); ++i) {
    if (!from[i].isStatic() || !to[i].isStatic() || from[i] == 0) return unknownDims(from.size());
    if (!chosen || (ratio(i) > ratio(*chosen)) == mayGrow) chosen = i;
  }
  DimVector sizes;
  for (const Dim size : from) {
    const auto length = static_cast<double>(size.value());
    sizes.push_back(agreedSize(std::round(static_cast<float>(length) * static_cast<float>(ratio(*chosen))),
                               std::round(length * ratio(*chosen))));
  }
  return sizes;
}

/// ONNX Runtime does not resize an axis that is counted from the end, if it is to keep the aspect ratio.
bool hasDisputedAxes(const ParameterReader& call) {
  return call.text("keep_aspect_ratio_policy").starts_with("not_") &&
         std::ranges::any_of(call.integers("axes"), [](int64_t axis) { return axis < 0; });
}

DimVector scalesOf(Inference& call) {
  const Attribute* attribute = call.attribute("scales");
  const auto* given = attribute ? attribute->get<std::vector<float>>() : nullptr;
  if (!given) return copyOf(call.input(call.node().is(Op::Resize) && call.version() >= 11 ? 2 : 1).elements);
  DimVector scales;
  for (const float scale : *given)
    scales.push_back(elementOf(scale));
  return scales;
}

DimVector resizedDims(Inference& call, Dims from) {
  if (call.has(3) && call.input(3).elementCount() != 0) {
    if (hasDisputedAxes(call)) return DimVector(from.size(), call.dispute());
    const std::optional<DimVector> sizes = call.list(3);
    if (!sizes || sizes->size() != from.size()) return unknownDims(from.size());
    const std::string_view policy = call.text("keep_aspect_ratio_policy");
    return policy.starts_with("not_") ? keepAspectRatio(from, *sizes, policy == "not_smaller") : *sizes;
  }
  DimVector sizes = scalesOf(call);
  // The specification scales the cropped region, and ONNX Runtime the whole.
  if (sizes.size() != from.size() || call.text("coordinate_transformation_mode") == "tf_crop_and_resize")
    return unknownDims(from.size());
  for (size_t i = 0; i < from.size(); ++i) {
    sizes[i] = scaledSize(from[i], realOf(sizes[i]));
    if (from[i].isStatic() && sizes[i].isUnknown()) call.dispute();
  }
  return sizes;
}

void inferResize(Inference& call) {
  setAlongAxes(call, [&](Dims from) { return resizedDims(call, from); });
}

/// The elements of a parameter, which is an attribute or an input. Empty if it is absent.
std::vector<double> realsOf(Evaluation& call, std::string_view name) {
  if (const Attribute* attribute = call.attribute(name)) {
    const std::vector<float>& reals = *attribute->get<std::vector<float>>();
    return {reals.begin(), reals.end()};
  }
  const std::optional<size_t> position = call.inputNamed(name);
  return position ? numbersOf<double>(call, *position) : std::vector<double>();
}

/// Sets the size and the scale of each of `chosen`, from `scales` or from `sizes`.
bool chooseSizes(Evaluation& call, std::span<ResampledAxis* const> chosen) {
  const std::vector<double> sizes = realsOf(call, "sizes");
  std::vector<double> scales = realsOf(call, "scales");
  if (sizes.empty() == scales.empty() || sizes.size() + scales.size() != chosen.size()) return false;
  DimVector from, to;
  for (const auto [i, axis] : llvm::enumerate(chosen)) {
    from.push_back(axis->from);
    to.push_back(sizes.empty() ? scaledSize(axis->from, scales[i]) : agreedSize(sizes[i], sizes[i]));
    if (!sizes.empty()) scales.push_back(sizes[i] / static_cast<double>(axis->from));
  }
  if (const std::string_view policy = call.text("keep_aspect_ratio_policy", "stretch"); policy != "stretch") {
    if (sizes.empty() || (policy != "not_smaller" && policy != "not_larger")) return false;
    to = keepAspectRatio(from, to, policy == "not_smaller");
    std::ranges::fill(scales, policy == "not_smaller" ? std::ranges::max(scales) : std::ranges::min(scales));
  }
  for (const auto [axis, size, scale] : llvm::zip(chosen, to, scales)) {
    if (!size.isStatic() || size.value() < 1) return false;
    axis->to = size.value();
    axis->scale = scale;
  }
  return true;
}

/// Whether the specification leaves the result open, or ONNX Runtime refuses the node or departs from it.
bool isDisputed(const Evaluation& call, const Interpolation& how, std::span<const ResampledAxis> axes) {
  const auto any = [&](auto holds) { return std::ranges::any_of(axes, holds); };
  const bool crops = how.coordinateTransformation == "tf_crop_and_resize", isNearest = how.mode == "nearest";
  if (hasDisputedAxes(call)) return true;
  // It copies the input if no size changes, and when it antialiases each axis whose size stays.
  if ((how.antialiases || !any([](auto& axis) { return axis.to != axis.from; })) &&
      any([](auto& axis) { return axis.to == axis.from && axis.scale != 1; }))
    return true;
  // It aligns the corners of the rounded size, and ONNX's tests those of the exact one.
  if ((crops || how.coordinateTransformation == "align_corners") &&
      any([](auto& axis) { return std::abs(axis.scale * axis.from - axis.to) > 1e-7 * axis.to; }))
    return true;
  if (call.version() < 11 && (isNearest || call.op() == Op::Upsample) &&
      any([](auto& axis) { return axis.scale < 1; }))
    return true;
  return how.antialiases ? isNearest || crops : how.excludesOutside && how.mode != "cubic";
}

bool foldResize(Evaluation& call) {
  // The defaults here are for the versions that lack the attribute.
  const Interpolation how{.mode = call.text("mode"),
                          .coordinateTransformation =
                              call.text("coordinate_transformation_mode", "asymmetric"),
                          .nearestMode = call.text("nearest_mode", "floor"),
                          .cubicCoefficient = call.real("cubic_coeff_a"),
                          .extrapolationValue = call.real("extrapolation_value"),
                          .antialiases = call.integer("antialias") != 0,
                          .excludesOutside = call.integer("exclude_outside") != 0};
  const size_t rank = call.dims().size();
  fold::Ints named = call.list("axes").value_or(firstAxes(rank));
  if (call.input(0).elementCount() == 0 || !allFromFront(named, rank) ||
      (how.mode == "cubic" && call.version() < 11))
    return false;
  std::vector<ResampledAxis> axes;
  for (const int64_t size : call.dims())
    axes.push_back({size, size});
  const llvm::SmallVector<ResampledAxis*> chosen(
      llvm::map_range(named, [&](int64_t axis) { return &axes[axis]; }));
  if (!chooseSizes(call, chosen)) return false;
  if (how.coordinateTransformation == "tf_crop_and_resize") {
    const std::vector<double> region = realsOf(call, "roi");
    // With `scales` the size is in dispute, as resizedDims() says. ONNX Runtime reads only a region of
    // floats.
    if (region.size() != 2 * chosen.size() || realsOf(call, "sizes").empty() ||
        call.input(1).elementType() != ElementType::Float)
      return false;
    for (const auto [i, axis] : llvm::enumerate(chosen))
      std::tie(axis->start, axis->end) = std::pair(region[i], region[i + chosen.size()]);
  }
  return !isDisputed(call, how, axes) && interpolate(call, how, axes);
}

void inferGridSample(Inference& call) {
  if (const std::optional<Dims> grid = call.shape(1, 3))
    call.set(0, concatenated({{{call.requireEqual(call.dim(0, 0), grid->front()), call.dim(0, 1)}},
                              grid->subspan(1, grid->size() - 2)}));
}

void mapGridSample(AxisMapper& mapper) {
  if (mapper.rank() < 3 || mapper.rank(1) != mapper.rank()) return;
  const Label batch = mapper.newLabel(), channels = mapper.newLabel();
  const Labels points = mapper.newLabels(mapper.rank() - 2);
  mapper.label(0, joined({batch, channels, mapper.newLabels(points.size(), Role::Fixed)}));
  mapper.label(1, joined({batch, points, mapper.newLabel(Role::Fixed)}));
  mapper.setResults(joined({batch, channels, points}));
}

void inferAffineGrid(Inference& call) {
  const std::optional<DimVector> size = call.list(1);
  if (size && size->size() > 2)
    call.set(0, concatenated({{{size->front()}}, Dims(*size).subspan(2), DimVector{std::ssize(*size) - 2}}));
}

void inferCol2Im(Inference& call) {
  const std::optional<DimVector> image = call.list(1), block = call.list(2);
  const Dim channels = block ? floorDiv(call.dim(0, 1), productOf(*block)) : Dim::unknown();
  if (image) call.set(0, concatenated({{{call.dim(0, 0), channels}}, *image}));
}

Dim oneSided(Dim length) { return floorDiv(length, 2) + 1; }

void inferDft(Inference& call) {
  const std::optional<Dims> shape = call.shape(0, 2);
  if (!shape) return;
  const bool isOneSided = call.integer("onesided") != 0,
             givesReals = isOneSided && call.integer("inverse") != 0;
  const Dim given = call.version() < 20 ? call.integer("axis") : call.has(2) ? call.scalar(2) : -2;
  const auto axis = given.isStatic() ? call.axis(given.value(), shape->size()) : std::nullopt;
  DimVector result = axis ? copyOf(*shape) : unknownDims(shape->size());
  if (axis) {
    const Dim length = call.has(1) ? call.scalar(1) : givesReals ? (result[*axis] - 1) * 2 : result[*axis];
    result[*axis] = isOneSided && !givesReals ? oneSided(length) : length;
  }
  result.back() = givesReals ? 1 : 2;
  call.set(0, result);
}

void inferStft(Inference& call) {
  const Dim length = call.has(3) ? call.scalar(3) : call.dim(2, 0);
  const Dim frames = truncDiv(call.dim(0, 1) - length, call.scalar(1)) + 1;
  call.set(0, {call.dim(0, 0), frames, call.integer("onesided") ? oneSided(length) : length, 2});
}

} // namespace

Records resamplingRecords() {
  static constexpr Record records[] = {
      {Op::AffineGrid, {}, inferAffineGrid},
      {Op::Col2Im, {}, inferCol2Im},
      {Op::DFT, {}, inferDft},
      {Op::GridSample, {}, inferGridSample, nullptr, mapGridSample},
      {Op::Resize, {}, inferResize, foldResize},
      {Op::STFT, {}, inferStft},
      {Op::Upsample, {}, inferResize, foldResize},
  };
  return records;
}

} // namespace graft::ops
