// Operators that move elements to and from places that an input names. Indices are checked before anything
// is deferred.
#include "runtime/fold/blocks.h"
#include "runtime/fold/parallel.h"
#include "runtime/ops/family.h"

#include <cmath>
#include <cstring>

namespace graft::ops {
namespace {

void inferGather(Inference& call) {
  const std::optional<Dims> data = call.shape(0, 1), indices = call.shape(1);
  const auto axis = data && indices ? call.axis(call.integer("axis"), data->size()) : std::nullopt;
  if (!axis) return;
  const Dim size = (*data)[*axis];
  for (const Dim index : call.input(1).contents().value_or(Dims()))
    if (index.isStatic() && size.isStatic() &&
        (index.value() >= size.value() || index.value() < -size.value()))
      return call.contradict(concat("index ", index.value(), " is out of range for a dim of ", size.value()));

  const DimVector result = concatenated({data->first(*axis), *indices, data->subspan(*axis + 1)});
  const auto element = [&](Index index) {
    const Dim chosen = elementAt(call.input(1), index.subspan(*axis, indices->size()));
    if (!chosen.isStatic() || !call.input(1).contents()) return Dim::unknown();
    Ints source(index.begin(), index.begin() + *axis);
    source.push_back(chosen.value() < 0 ? chosen.value() + size.value() : chosen.value());
    source.append(index.begin() + *axis + indices->size(), index.end());
    return elementAt(call.input(0), source);
  };
  call.set(0, result, call.input(0).elements.empty() ? DimVector() : generate(result, element));
}

/// The second input as indices along an axis of `size`. Nothing if one is out of range.
std::optional<Ints> indicesWithin(Evaluation& call, int64_t size) {
  Ints indices = call.elements(1);
  for (int64_t& index : indices) {
    const auto normal = fromFront(index, size);
    if (!normal) return std::nullopt;
    index = *normal;
  }
  return indices;
}

/// Takes the same `indices` along the middle axis of each slab.
bool takeAlong(Evaluation& call, StaticDims dims, const AroundAxis& shape, const Ints& indices) {
  const int64_t count = std::ssize(indices);
  if (count == 1)
    return call.giveView(dims, View(Ints{shape.outer, shape.inner}, Ints{shape.size * shape.inner, 1},
                                    indices[0] * shape.inner));
  return call.produce(call.type(), dims, [&](std::byte* target) {
    const size_t length = shape.inner * laneWidth(call.type());
    const std::byte* source = call.lanes(0);
    parallelFor(shape.outer * count, shape.inner, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        std::memcpy(target + i * length, source + (i / count * shape.size + indices[i % count]) * length,
                    length);
    });
  });
}

bool foldGather(Evaluation& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  Ints dims = toInts(call.dims());
  const StaticDims indexDims = call.input(1).dims();
  dims.insert(dims.erase(dims.begin() + *axis), indexDims.begin(), indexDims.end());
  if (!call.canAfford(call.type(), dims)) return false;
  const auto indices = indicesWithin(call, call.dims()[*axis]);
  return indices && takeAlong(call, dims, AroundAxis(call.dims(), *axis), *indices);
}

void mapGather(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.axis(mapper.rank());
  if (!axis) return;
  const Labels data = mapper.label(0), indices = mapper.label(1);
  mapper.setRole(data[*axis], Role::Indexed);
  mapper.setResults(
      joined({LabelSpan(data).take_front(*axis), indices, LabelSpan(data).drop_front(*axis + 1)}));
}

void inferCompress(Inference& call) {
  const auto selected = [&](Dim available) {
    const std::optional<Dims> flags = call.input(1).contents();
    if (!flags || !std::ranges::all_of(*flags, &Dim::isStatic) ||
        proveLessEqual(std::ssize(*flags), available) != Truth::True)
      return call.atMost(call.input(1).hasRank && !available.isUnknown() ? minOf(available, call.dim(1, 0))
                                                                         : available);
    return Dim(std::ssize(*flags) - llvm::count(*flags, Dim(0)));
  };
  if (!call.attribute("axis")) return call.set(0, {selected(call.input(0).elementCount())});
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  DimVector result = copyOf(*shape);
  result[*axis] = selected(result[*axis]);
  call.set(0, result);
}

bool foldCompress(Evaluation& call) {
  const bool isFlat = !call.attribute("axis");
  const auto axis = isFlat ? 0 : call.axis();
  if (!axis || call.dims().empty() || call.input(1).rank() != 1) return false;
  Ints dims = isFlat ? Ints{call.input(0).elementCount()} : toInts(call.dims());
  const AroundAxis shape(dims, *axis);
  const Ints condition = call.elements(1);
  if (std::ssize(condition) > shape.size) return false;
  Ints indices;
  for (int64_t index = 0; index < std::ssize(condition); ++index)
    if (condition[index] != 0) indices.push_back(index);
  dims[*axis] = std::ssize(indices);
  return takeAlong(call, dims, shape, indices);
}

void inferGatherElements(Inference& call) { call.set(0, call.shape(1)); }

void inferGatherND(Inference& call) {
  const std::optional<Dims> data = call.shape(0, 1), indices = call.shape(1, 1);
  if (!data || !indices || !indices->back().isStatic()) return;
  const int64_t batchDims = call.integer("batch_dims"), depth = indices->back().value();
  if (batchDims < 0 || depth > std::ssize(*data) - batchDims)
    return call.contradict(concat("indices of length ", depth, " do not fit rank ", data->size()));
  call.set(0, concatenated({indices->first(indices->size() - 1), data->subspan(batchDims + depth)}));
}

/// Runs of the first input's elements, all of one length.
struct Places {
  Ints offsets;
  int64_t length = 1;
  /// Of the runs when they are laid end to end.
  Ints dims;
};

std::optional<Places> elementPlaces(Evaluation& call) {
  const auto axis = call.axis();
  const StaticDims dims = call.input(1).dims();
  if (!axis || dims.size() != call.dims().size()) return std::nullopt;
  for (int64_t other = 0; other < std::ssize(dims); ++other)
    if (other != *axis && dims[other] > call.dims()[other]) return std::nullopt;
  auto offsets = indicesWithin(call, call.dims()[*axis]);
  if (!offsets) return std::nullopt;
  const Ints strides = stridesOf(call.dims());
  Ints position(dims.size());
  for (int64_t& offset : *offsets) {
    offset *= strides[*axis];
    for (int64_t other = 0; other < std::ssize(dims); ++other)
      offset += other == *axis ? 0 : position[other] * strides[other];
    nextPosition(position, dims);
  }
  return Places{*std::move(offsets), 1, toInts(dims)};
}

std::optional<Places> tuplePlaces(Evaluation& call) {
  const StaticDims data = call.dims(), indexDims = call.input(1).dims();
  const int64_t batchRank = call.integer("batch_dims");
  if (batchRank < 0 || batchRank >= std::min(std::ssize(data), std::ssize(indexDims))) return std::nullopt;
  const int64_t tupleSize = indexDims.back();
  if (tupleSize < 1 || batchRank + tupleSize > std::ssize(data) ||
      !areEqual(data.first(batchRank), indexDims.first(batchRank)))
    return std::nullopt;

  const StaticDims tuples = indexDims.first(indexDims.size() - 1), run = data.subspan(batchRank + tupleSize);
  Places places{Ints(product(tuples)), product(run), toInts(tuples)};
  places.dims.append(run.begin(), run.end());
  const Ints indices = call.elements(1);
  const int64_t perBatch = product(tuples.subspan(batchRank));
  for (int64_t tuple = 0; tuple < std::ssize(places.offsets); ++tuple) {
    int64_t offset = tuple / perBatch;
    for (int64_t i = 0; i < tupleSize; ++i) {
      const auto index = fromFront(indices[tuple * tupleSize + i], data[batchRank + i]);
      if (!index) return std::nullopt;
      offset = offset * data[batchRank + i] + *index;
    }
    places.offsets[tuple] = offset * places.length;
  }
  return places;
}

bool gatherFrom(Evaluation& call, const std::optional<Places>& places) {
  return places && call.produce(call.type(), places->dims, [&](std::byte* target) {
    const size_t width = laneWidth(call.type()), length = places->length * width;
    const std::byte* source = call.lanes(0);
    for (int64_t offset : places->offsets) {
      std::memcpy(target, source + offset * width, length);
      target += length;
    }
  });
}

/// Whether the result depends on the order in which a runtime happens to write.
bool hasDuplicates(Ints offsets) {
  std::sort(offsets.begin(), offsets.end());
  return std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end();
}

/// `Arithmetic` is double, or uint64_t so that integers wrap.
template <class Number, class Arithmetic>
bool combineInto(Evaluation& call, const Places& places, std::string_view reduction, std::byte* target) {
  const ElementType type = call.type();
  const size_t width = laneWidth(type);
  const std::byte* update = call.lanes(2);
  for (int64_t offset : places.offsets) {
    for (int64_t i = 0; i < places.length; ++i, update += width) {
      std::byte* element = target + (offset + i) * width;
      Number a, b;
      loadNumbers(type, element, 1, &a);
      loadNumbers(type, update, 1, &b);
      if (reduction == "add" || reduction == "mul") {
        const auto x = static_cast<Arithmetic>(a), y = static_cast<Arithmetic>(b);
        a = static_cast<Number>(reduction == "add" ? x + y : x * y);
      } else {
        if (std::isnan(a) || std::isnan(b) || (type == ElementType::UInt64 && (a < 0 || b < 0))) return false;
        a = reduction == "max" ? std::max(a, b) : std::min(a, b);
      }
      storeNumbers(type, &a, 1, element);
    }
  }
  return true;
}

bool scatterTo(Evaluation& call, const std::optional<Places>& places) {
  if (!places || !areEqual(places->dims, call.input(2).dims())) return false;
  const ElementType type = call.type();
  const std::string_view reduction = call.text("reduction", "none");
  const bool replaces = reduction == "none", orders = reduction == "max" || reduction == "min";
  if (replaces) {
    if (hasDuplicates(places->offsets)) return false;
  } else if (!(isFloat(type) || isInteger(type)) ||
             !(orders ? call.version() >= 18 : reduction == "add" || reduction == "mul")) {
    return false;
  }
  return call.produce(type, call.dims(), orders, [&](std::byte* target) {
    const size_t width = laneWidth(type), length = places->length * width;
    std::memcpy(target, call.lanes(0), call.input(0).elementCount() * width);
    if (!replaces)
      return isFloat(type) ? combineInto<double, double>(call, *places, reduction, target)
                           : combineInto<int64_t, uint64_t>(call, *places, reduction, target);
    for (size_t i = 0; i < places->offsets.size(); ++i)
      std::memcpy(target + places->offsets[i] * width, call.lanes(2) + i * length, length);
    return true;
  });
}

bool foldGatherElements(Evaluation& call) { return gatherFrom(call, elementPlaces(call)); }
bool foldGatherND(Evaluation& call) { return gatherFrom(call, tuplePlaces(call)); }
bool foldScatterElements(Evaluation& call) { return scatterTo(call, elementPlaces(call)); }
bool foldScatterND(Evaluation& call) { return scatterTo(call, tuplePlaces(call)); }

/// Labels the data and indices of GatherElements or ScatterElements, and returns the labels of the indices.
std::optional<Labels> labelElements(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.worksAlongAxis();
  if (!axis) return std::nullopt;
  Labels labels = mapper.label(0);
  for (int64_t each = 0; each < std::ssize(labels); ++each) {
    // The indices may be shorter than the data along any axis.
    if (each != *axis && proveEqual(mapper.dim(0, each), mapper.dim(1, each)) == Truth::True) continue;
    mapper.setRole(labels[each], each == *axis ? Role::Indexed : Role::Mixed);
    labels[each] = mapper.newLabel(each == *axis ? Role::Shared : Role::Mixed);
    mapper.map.takesAnyLayout &= each == *axis;
  }
  mapper.label(1, labels);
  return labels;
}

/// The same for GatherND or ScatterND. Returns the labels of the slices that are read or written.
std::optional<Labels> labelSlices(AxisMapper& mapper) {
  const int64_t batchRank = mapper.integer("batch_dims"), depth = mapper.dim(1, -1).asStatic().value_or(-1);
  if (batchRank < 0 || depth < 0 || std::cmp_greater(batchRank + depth, mapper.rank()) ||
      std::cmp_greater_equal(batchRank, mapper.rank(1)))
    return std::nullopt;
  const Labels data = mapper.label(0);
  const Labels tuples =
      joined({LabelSpan(data).take_front(batchRank), mapper.newLabels(mapper.rank(1) - batchRank - 1)});
  mapper.setRole(LabelSpan(data).slice(batchRank, depth), Role::Indexed);
  mapper.label(1, joined({tuples, mapper.newLabel(Role::Fixed)}));
  return joined({tuples, LabelSpan(data).drop_front(batchRank + depth)});
}

template <auto labelPlaces>
void mapGathering(AxisMapper& mapper) {
  if (const std::optional<Labels> places = labelPlaces(mapper)) mapper.setResults(*places);
}

template <auto labelPlaces>
void mapScattering(AxisMapper& mapper) {
  const std::optional<Labels> places = labelPlaces(mapper);
  if (!places) return;
  mapper.label(2, *places);
  mapper.setResults(mapper.map.inputs[0]->labels);
}

bool foldTensorScatter(Evaluation& call) {
  const auto axis = call.axis();
  const std::string_view mode = call.text("mode");
  Ints updateDims = toInts(call.input(1).dims());
  if (!axis || *axis == 0 || updateDims.size() != call.dims().size() ||
      (mode != "linear" && mode != "circular"))
    return false;
  const AroundAxis cache(call.dims(), *axis);
  const int64_t length = std::exchange(updateDims[*axis], cache.size), batch = call.dims()[0];
  if (!areEqual(updateDims, call.dims()) || length > cache.size || call.input(0).elementCount() == 0)
    return false;
  const Ints starts = call.list("write_indices").value_or(Ints(batch));
  const int64_t latest = mode == "linear" ? cache.size - length : maxElementCount;
  if (std::ssize(starts) != batch ||
      std::any_of(starts.begin(), starts.end(), [=](int64_t start) { return start < 0 || start > latest; }))
    return false;
  return call.produce(call.type(), call.dims(), [&](std::byte* target) {
    const size_t step = cache.inner * laneWidth(call.type());
    std::memcpy(target, call.lanes(0), cache.outer * cache.size * step);
    for (int64_t slab = 0; slab < cache.outer; ++slab) {
      for (int64_t i = 0; i < length; ++i) {
        const int64_t place = (starts[slab / (cache.outer / batch)] + i) % cache.size;
        std::memcpy(target + (slab * cache.size + place) * step, call.lanes(1) + (slab * length + i) * step,
                    step);
      }
    }
  });
}

void mapTensorScatter(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.axis(mapper.rank());
  if (axis.value_or(0) == 0) return;
  const Labels cache = mapper.label(0);
  Labels update = cache;
  mapper.setRole({cache[*axis], update[*axis] = mapper.newLabel()}, Role::Fixed);
  mapper.label(1, update);
  mapper.label(2, cache[0]);
  mapper.setResults(cache);
}

bool foldReverseSequence(Evaluation& call) {
  const int64_t batchAxis = call.integer("batch_axis"), timeAxis = call.integer("time_axis");
  const auto lengths = call.list("sequence_lens");
  const StaticDims dims = call.dims();
  if (!lengths || dims.size() < 2 || (batchAxis != 0 && batchAxis != 1) || timeAxis != 1 - batchAxis ||
      std::ssize(*lengths) != dims[batchAxis] ||
      std::any_of(lengths->begin(), lengths->end(), [&](int64_t n) { return n < 1 || n > dims[timeAxis]; }))
    return false;
  return call.produce(call.type(), dims, [&](std::byte* target) {
    const size_t step = product(dims.subspan(2)) * laneWidth(call.type());
    Ints position(2);
    for (int64_t i = 0; i < dims[0] * dims[1]; ++i, nextPosition(position, dims)) {
      Ints from = position;
      if (const int64_t length = (*lengths)[from[batchAxis]]; from[timeAxis] < length)
        from[timeAxis] = length - 1 - from[timeAxis];
      std::memcpy(target + i * step, call.lanes(0) + (from[0] * dims[1] + from[1]) * step, step);
    }
  });
}

} // namespace

Records indexingRecords() {
  static constexpr Record records[] = {
      {Op::Compress, {Movement}, inferCompress, foldCompress},
      {Op::Gather, {Movement}, inferGather, foldGather, mapGather},
      {Op::GatherElements, {Movement}, inferGatherElements, foldGatherElements, mapGathering<labelElements>},
      {Op::GatherND, {Movement}, inferGatherND, foldGatherND, mapGathering<labelSlices>},
      {Op::ReverseSequence, {Movement}, inferSameShape, foldReverseSequence},
      {Op::Scatter, {}, inferSameShape, foldScatterElements, mapScattering<labelElements>},
      {Op::ScatterElements, {}, inferSameShape, foldScatterElements, mapScattering<labelElements>},
      {Op::ScatterND, {}, inferSameShape, foldScatterND, mapScattering<labelSlices>},
      {Op::TensorScatter, {}, inferSameShape, foldTensorScatter, mapTensorScatter},
  };
  return records;
}

} // namespace graft::ops
