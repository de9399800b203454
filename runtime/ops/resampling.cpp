// Operators that resample images and signals.
#include "runtime/ops/family.h"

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

void inferGridSample(Inference& call) {
  if (const std::optional<Dims> grid = call.shape(1, 3))
    call.set(0, concatenated({{{call.requireEqual(call.dim(0, 0), grid->front()), call.dim(0, 1)}},
                              grid->subspan(1, grid->size() - 2)}));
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
      {Op::AffineGrid, {}, inferAffineGrid}, {Op::Col2Im, {}, inferCol2Im}, {Op::DFT, {}, inferDft},
      {Op::GridSample, {}, inferGridSample}, {Op::Resize, {}, inferResize}, {Op::STFT, {}, inferStft},
      {Op::Upsample, {}, inferResize},
  };
  return records;
}

} // namespace graft::ops
