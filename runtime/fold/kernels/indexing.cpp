// Operators that move elements to and from places that an input names. Indices are checked before anything is
// deferred.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"
#include "runtime/fold/parallel.h"

#include <cmath>
#include <cstring>

namespace graft::fold {
namespace {

/// The second input as indices along an axis of `size`. Nothing if one is out of range.
std::optional<Ints> indicesWithin(Call& call, int64_t size) {
  Ints indices = call.integers(1);
  for (int64_t& index : indices) {
    const auto normal = normalize(index, size);
    if (!normal) return std::nullopt;
    index = *normal;
  }
  return indices;
}

/// Takes the same `indices` along the middle axis of each slab.
bool takeAlong(Call& call, Dims dims, const AroundAxis& shape, const Ints& indices) {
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

bool gather(Call& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  Ints dims = toInts(call.dims());
  const Dims indexDims = call.input(1).dims();
  dims.insert(dims.erase(dims.begin() + *axis), indexDims.begin(), indexDims.end());
  if (!call.canAfford(call.type(), dims)) return false;
  const auto indices = indicesWithin(call, call.dims()[*axis]);
  return indices && takeAlong(call, dims, AroundAxis(call.dims(), *axis), *indices);
}

bool compress(Call& call) {
  const bool isFlat = !call.attribute("axis");
  const auto axis = isFlat ? 0 : call.axis();
  if (!axis || call.dims().empty() || call.input(1).rank() != 1) return false;
  Ints dims = isFlat ? Ints{call.input(0).elementCount()} : toInts(call.dims());
  const AroundAxis shape(dims, *axis);
  const Ints condition = call.integers(1);
  if (std::ssize(condition) > shape.size) return false;
  Ints indices;
  for (int64_t index = 0; index < std::ssize(condition); ++index)
    if (condition[index] != 0) indices.push_back(index);
  dims[*axis] = std::ssize(indices);
  return takeAlong(call, dims, shape, indices);
}

/// Runs of the first input's elements, all of one length.
struct Places {
  Ints offsets;
  int64_t length = 1;
  /// Of the runs when they are laid end to end.
  Ints dims;
};

std::optional<Places> elementPlaces(Call& call) {
  const auto axis = call.axis();
  const Dims dims = call.input(1).dims();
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

std::optional<Places> tuplePlaces(Call& call) {
  const Dims data = call.dims(), indexDims = call.input(1).dims();
  const int64_t batchRank = call.intAttribute("batch_dims");
  if (batchRank < 0 || batchRank >= std::min(std::ssize(data), std::ssize(indexDims))) return std::nullopt;
  const int64_t tupleSize = indexDims.back();
  if (tupleSize < 1 || batchRank + tupleSize > std::ssize(data) ||
      !areEqual(data.first(batchRank), indexDims.first(batchRank)))
    return std::nullopt;

  const Dims tuples = indexDims.first(indexDims.size() - 1), run = data.subspan(batchRank + tupleSize);
  Places places{Ints(product(tuples)), product(run), toInts(tuples)};
  places.dims.append(run.begin(), run.end());
  const Ints indices = call.integers(1);
  const int64_t perBatch = product(tuples.subspan(batchRank));
  for (int64_t tuple = 0; tuple < std::ssize(places.offsets); ++tuple) {
    int64_t offset = tuple / perBatch;
    for (int64_t i = 0; i < tupleSize; ++i) {
      const auto index = normalize(indices[tuple * tupleSize + i], data[batchRank + i]);
      if (!index) return std::nullopt;
      offset = offset * data[batchRank + i] + *index;
    }
    places.offsets[tuple] = offset * places.length;
  }
  return places;
}

bool gatherFrom(Call& call, const std::optional<Places>& places) {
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
bool combineInto(Call& call, const Places& places, std::string_view reduction, std::byte* target) {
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

bool scatterTo(Call& call, const std::optional<Places>& places) {
  if (!places || !areEqual(places->dims, call.input(2).dims())) return false;
  const ElementType type = call.type();
  const std::string_view reduction = call.stringAttribute("reduction", "none");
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

bool tensorScatter(Call& call) {
  const auto axis = call.axis();
  const std::string_view mode = call.stringAttribute("mode");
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

bool reverseSequence(Call& call) {
  const int64_t batchAxis = call.intAttribute("batch_axis"), timeAxis = call.intAttribute("time_axis");
  const auto lengths = call.list("sequence_lens");
  const Dims dims = call.dims();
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

void copyWhere(std::span<const std::byte> conditions, const std::byte* source, size_t width,
               std::byte* target) {
  withLane(width, [=](auto lane) {
    constexpr size_t step = sizeof lane;
    for (size_t i = 0; i < conditions.size(); ++i)
      if (std::to_integer<bool>(conditions[i])) std::memcpy(target + i * step, source + i * step, step);
  });
}

bool where(Call& call) {
  const auto dims = broadcastDims(call, 3);
  const ElementType type = call.input(1).elementType();
  return dims && call.produce(type, *dims, [&](std::byte* target) {
    const auto viewOf = [&](size_t position) { return View::broadcast(call.input(position).dims(), *dims); };
    const Reader conditions(call, 0, viewOf(0)), chosen(call, 1, viewOf(1));
    const size_t width = laneWidth(type);
    viewOf(2).copyAll(call.lanes(2), width, target);
    parallelFor(product(*dims), 1, [&](int64_t begin, int64_t end) {
      alignas(16) std::byte conditionScratch[blockSize], chosenScratch[blockSize * 16];
      for (; begin < end; begin += blockSize) {
        const size_t count = std::min<size_t>(blockSize, end - begin);
        const std::byte* condition = conditions.lanes(begin, count, conditionScratch);
        const std::byte* source = chosen.lanes(begin, count, chosenScratch);
        copyWhere({condition, count}, source, width, target + begin * width);
      }
    });
  });
}

} // namespace

Kernel indexingKernel(Op op) {
  switch (op) {
  case Op::Gather: return gather;
  case Op::Compress: return compress;
  case Op::GatherElements: return [](Call& call) { return gatherFrom(call, elementPlaces(call)); };
  case Op::GatherND: return [](Call& call) { return gatherFrom(call, tuplePlaces(call)); };
  case Op::Scatter:
  case Op::ScatterElements: return [](Call& call) { return scatterTo(call, elementPlaces(call)); };
  case Op::ScatterND: return [](Call& call) { return scatterTo(call, tuplePlaces(call)); };
  case Op::TensorScatter: return tensorScatter;
  case Op::ReverseSequence: return reverseSequence;
  case Op::Where: return where;
  default: return nullptr;
  }
}

} // namespace graft::fold
