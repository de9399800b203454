#include "runtime/fold/view.h"

#include "runtime/fold/lanes.h"
#include "runtime/fold/parallel.h"

#include <cstring>

namespace graft::fold {
namespace {

/// The side of the squares that a transpose moves at a time.
constexpr int64_t tileSize = 32;

void copyRow(const std::byte* source, int64_t stride, size_t width, int64_t count, std::byte* target) {
  if (stride == 1) {
    std::memcpy(target, source, count * width);
  } else if (stride == 0) {
    fillLanes(target, source, width, count);
  } else {
    withLane(width, [&](auto lane) {
      constexpr int64_t step = sizeof lane;
      for (int64_t i = 0; i < count; ++i)
        std::memcpy(target + i * step, source + i * stride * step, step);
    });
  }
}

/// A rectangle whose rows in the source are columns in the target. Pitches are in bytes.
struct Tile {
  const std::byte* source;
  std::byte* target;
  int64_t sourcePitch, targetPitch;
  int64_t rows, columns;
};

void transposeFourByFour(const std::byte* source, int64_t sourcePitch, std::byte* target,
                         int64_t targetPitch) {
  using Row [[gnu::vector_size(16)]] = uint32_t;
  const auto load = [&](int row) {
    Row lanes;
    std::memcpy(&lanes, source + row * sourcePitch, sizeof lanes);
    return lanes;
  };
  const auto store = [&](int row, Row lanes) {
    std::memcpy(target + row * targetPitch, &lanes, sizeof lanes);
  };
  const Row a = load(0), b = load(1), c = load(2), d = load(3);
  const Row abLow = __builtin_shufflevector(a, b, 0, 4, 1, 5),
            abHigh = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Row cdLow = __builtin_shufflevector(c, d, 0, 4, 1, 5),
            cdHigh = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(0, __builtin_shufflevector(abLow, cdLow, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(abLow, cdLow, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(abHigh, cdHigh, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(abHigh, cdHigh, 2, 3, 6, 7));
}

/// Goes through a buffer, since rows whose pitch is a power of two would evict each other from the cache.
void transposeFullTile(const Tile& tile) {
  constexpr int64_t width = 4, pitch = tileSize * width;
  alignas(64) std::byte buffer[tileSize * pitch];
  // The next tile's rows are too far apart for the processor to guess: below these in the source, and beside
  // these in the target.
  for (int64_t row = 0; row < tileSize; ++row) {
    for (int64_t line = 0; line <= pitch; line += 64) {
      __builtin_prefetch(tile.source + (tileSize + row) * tile.sourcePitch + line);
      __builtin_prefetch(tile.target + row * tile.targetPitch + pitch + line, /*rw=*/1);
    }
  }
  for (int64_t row = 0; row < tileSize; row += 4)
    for (int64_t column = 0; column < tileSize; column += 4)
      transposeFourByFour(tile.source + row * tile.sourcePitch + column * width, tile.sourcePitch,
                          buffer + column * pitch + row * width, pitch);
  for (int64_t column = 0; column < tileSize; ++column)
    std::memcpy(tile.target + column * tile.targetPitch, buffer + column * pitch, pitch);
}

void transposeTile(const Tile& tile, size_t width) {
  if (width == 4 && tile.rows == tileSize && tile.columns == tileSize) return transposeFullTile(tile);
  withLane(width, [&](auto lane) {
    constexpr int64_t step = sizeof lane;
    std::byte buffer[tileSize][tileSize * step];
    for (int64_t row = 0; row < tile.rows; ++row)
      std::memcpy(buffer[row], tile.source + row * tile.sourcePitch, tile.columns * step);
    for (int64_t column = 0; column < tile.columns; ++column) {
      std::byte* target = tile.target + column * tile.targetPitch;
      for (int64_t row = 0, rows = tile.rows; row < rows; ++row)
        std::memcpy(target + row * step, buffer[row] + column * step, step);
    }
  });
}

} // namespace

View::View(StaticDims dims, StaticDims strides, int64_t offset) : offset_(offset), size_(product(dims)) {
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    if (!axes_.empty() && axes_.back().stride == dims[axis] * strides[axis])
      axes_.back() = {axes_.back().size * dims[axis], strides[axis]};
    else
      axes_.push_back({dims[axis], strides[axis]});
  }
  if (axes_.empty()) axes_.push_back({1, 1});
}

View View::broadcast(StaticDims from, StaticDims to) {
  Ints strides(to.size(), 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t size = from[from.size() - back];
    if (size != 1) strides[to.size() - back] = stride;
    stride *= size;
  }
  return {to, strides};
}

View View::permuted(StaticDims dims, StaticDims permutation) {
  const Ints strides = stridesOf(dims);
  Ints newDims, newStrides;
  for (int64_t axis : permutation) {
    newDims.push_back(dims[axis]);
    newStrides.push_back(strides[axis]);
  }
  return {newDims, newStrides};
}

void View::copy(const std::byte* source, size_t width, int64_t begin, int64_t count,
                std::byte* target) const {
  if (count == 0) return;
  const size_t last = axes_.size() - 1;
  Ints position(axes_.size());
  int64_t lane = offset_;
  for (size_t axis = axes_.size(); axis-- > 0 && begin != 0; begin /= axes_[axis].size) {
    position[axis] = begin % axes_[axis].size;
    lane += position[axis] * axes_[axis].stride;
  }
  while (true) {
    const int64_t length = std::min(count, axes_[last].size - position[last]);
    copyRow(source + lane * width, axes_[last].stride, width, length, target);
    target += length * width;
    count -= length;
    if (count == 0) return;
    size_t axis = last;
    do {
      lane -= position[axis] * axes_[axis].stride;
      position[axis--] = 0;
    } while (position[axis] + 1 == axes_[axis].size);
    ++position[axis];
    lane += axes_[axis].stride;
  }
}

void View::copyAll(const std::byte* source, size_t width, std::byte* target) const {
  const Axis& last = axes_.back();
  if (last.stride > 1 && last.size >= tileSize) {
    for (size_t axis = 0; axis + 1 < axes_.size(); ++axis)
      if (axes_[axis].stride == 1 && axes_[axis].size >= tileSize)
        return copyTiles(axis, source, width, target);
  }
  parallelFor(size_, 1, [&](int64_t begin, int64_t end) {
    copy(source, width, begin, end - begin, target + begin * width);
  });
}

// The source is contiguous along `denseAxis` and the target along the last axis. A task is a band of tiles
// across the whole last axis.
void View::copyTiles(size_t denseAxis, const std::byte* source, size_t width, std::byte* target) const {
  const auto step = static_cast<int64_t>(width);
  const Axis last = axes_.back();
  Ints sizes;
  for (const Axis& axis : axes_)
    sizes.push_back(axis.size);
  const Ints targetStrides = stridesOf(sizes);
  Ints bands(sizes.begin(), sizes.end() - 1);
  bands[denseAxis] = ceilDiv(sizes[denseAxis], tileSize);

  const auto copyBand = [&](int64_t band) {
    int64_t from = offset_, to = 0, columns = 0;
    for (size_t axis = bands.size(); axis-- > 0; band /= bands[axis]) {
      const int64_t index = band % bands[axis] * (axis == denseAxis ? tileSize : 1);
      if (axis == denseAxis) columns = std::min(tileSize, sizes[axis] - index);
      from += index * axes_[axis].stride;
      to += index * targetStrides[axis];
    }
    for (int64_t row = 0; row < last.size; row += tileSize)
      transposeTile({source + (from + row * last.stride) * step, target + (to + row) * step,
                     last.stride * step, targetStrides[denseAxis] * step, std::min(tileSize, last.size - row),
                     columns},
                    width);
  };
  parallelFor(product(bands), tileSize * last.size, [&](int64_t begin, int64_t end) {
    for (int64_t band = begin; band < end; ++band)
      copyBand(band);
  });
}

} // namespace graft::fold
