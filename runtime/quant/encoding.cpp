#include "runtime/quant/encoding.h"

#include "runtime/support/axis.h"

#include <algorithm>
#include <numeric>

namespace graft::quant {
namespace {

/// The cells that `cellAt` gives for the first element of each cell of `grid`.
std::vector<Cell> sample(const Grid& grid, FunctionRef<Cell(const Sizes& index)> cellAt) {
  std::vector<Cell> cells(cellCount(grid));
  Sizes index(grid.size());
  for (Cell& cell : cells) {
    cell = cellAt(index);
    for (size_t axis = grid.size(); axis-- > 0;) {
      index[axis] += grid[axis].block;
      if (grid[axis].block != 0 && index[axis] < grid[axis].size) break;
      index[axis] = 0;
    }
  }
  return cells;
}

Encoding resampled(Format format, const Grid& grid, FunctionRef<Cell(const Sizes& index)> cellAt) {
  return Encoding::make(format, grid, sample(grid, cellAt));
}

Sizes sizesOf(const Grid& grid) {
  Sizes sizes;
  for (const Extent& extent : grid)
    sizes.push_back(extent.size);
  return sizes;
}

bool areKnown(const Sizes& sizes) {
  return std::ranges::all_of(sizes, [](int64_t size) { return size > 0; });
}

/// For each axis, the distance between its neighbours in the flat data.
Sizes stridesOf(const Sizes& sizes) {
  Sizes strides(sizes.size());
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
  return strides;
}

/// How an axis of another shape must be cut so that no cell of it spans two of `grid`.
Extent extentAfterReshape(const Grid& grid, const Sizes& strides, int64_t size, int64_t stride) {
  int64_t block = size;
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    if (grid[axis].block == 0) continue;
    // Along the flat data, this axis changes cell at multiples of `step`, and starts again after `period`.
    const int64_t step = strides[axis] * std::gcd(grid[axis].block, grid[axis].size);
    const int64_t period = strides[axis] * grid[axis].size;
    if (stride % period == 0) continue;
    if (stride == strides[axis] && size == grid[axis].size) return grid[axis];
    block = step % stride == 0 ? std::gcd(block, step / stride) : 1;
  }
  return Extent::cut(size, block);
}

/// The coarsest grid that every part fits, when they follow each other along `axis`.
std::optional<Grid> commonGrid(std::span<const Part> parts, size_t axis) {
  Grid grid = uncutGrid(parts[0].sizes);
  grid[axis].size = 0;
  for (const Part& part : parts) {
    if (part.sizes.size() != grid.size() || part.sizes[axis] <= 0) return std::nullopt;
    for (size_t i = 0; i < grid.size(); ++i) {
      if (i != axis && part.sizes[i] != grid[i].size) return std::nullopt;
      if (!part.encoding->isPerTensor())
        grid[i].block = std::gcd(grid[i].block, part.encoding->grid[i].block);
    }
    grid[axis] = {grid[axis].size + part.sizes[axis], std::gcd(grid[axis].block, part.sizes[axis])};
  }
  grid[axis] = Extent::cut(grid[axis].size, grid[axis].block);
  return grid;
}

} // namespace

Grid uncutGrid(const Sizes& sizes) {
  Grid grid;
  for (const int64_t size : sizes)
    grid.push_back({size});
  return grid;
}

Grid finestGrid(const Sizes& sizes) {
  Grid grid;
  for (const int64_t size : sizes)
    grid.push_back(Extent::cut(size, 1));
  return grid;
}

int64_t cellCount(const Grid& grid) {
  int64_t count = 1;
  for (const Extent& extent : grid)
    if (__builtin_mul_overflow(count, extent.count(), &count)) return INT64_MAX;
  return count;
}

Encoding Encoding::make(Format format, Grid grid, std::vector<Cell> cells) {
  if (cells.size() == 1) grid.clear();
  return {format, std::move(grid), std::move(cells)};
}

const Cell& Encoding::at(std::span<const int64_t> index) const {
  int64_t position = 0;
  for (size_t axis = 0; axis < grid.size(); ++axis)
    if (grid[axis].block != 0) position = position * grid[axis].count() + index[axis] / grid[axis].block;
  return cells[position];
}

bool Encoding::fits(const Grid& finer) const {
  return isPerTensor() || std::ranges::equal(grid, finer, [](const Extent& own, const Extent& other) {
           return own.block == 0 ||
                  (own.size == other.size && other.block != 0 && own.block % other.block == 0);
         });
}

std::vector<Cell> Encoding::cellsOn(const Grid& finer) const {
  return sample(finer, [&](const Sizes& index) { return at(index); });
}

std::optional<Encoding> sliced(const Encoding& encoding, int64_t axis, int64_t begin, int64_t end) {
  if (encoding.isPerTensor()) return encoding;
  const std::optional<size_t> along = fromFront(axis, std::ssize(encoding.grid));
  if (!along || begin < 0 || begin >= end) return std::nullopt;
  const auto [size, block] = encoding.grid[*along];
  if (block != 0 && end > size) return std::nullopt;

  Grid grid = encoding.grid;
  const bool inOneCell = block == 0 || begin / block == (end - 1) / block;
  grid[*along] = Extent::cut(end - begin, inOneCell ? 0 : std::gcd(block, begin));
  return resampled(encoding.format, grid, [&](Sizes index) {
    index[*along] += begin;
    return encoding.at(index);
  });
}

std::optional<Encoding> transposed(const Encoding& encoding, std::span<const int64_t> permutation) {
  if (encoding.isPerTensor()) return encoding;
  Sizes old(encoding.grid.size());
  std::iota(old.begin(), old.end(), 0);
  if (!std::ranges::is_permutation(permutation, old)) return std::nullopt;

  Grid grid;
  for (const int64_t axis : permutation)
    grid.push_back(encoding.grid[axis]);
  return resampled(encoding.format, grid, [&](const Sizes& index) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      old[permutation[axis]] = index[axis];
    return encoding.at(old);
  });
}

std::optional<Encoding> reshaped(const Encoding& encoding, const Sizes& sizes) {
  const Sizes oldSizes = sizesOf(encoding.grid);
  if (encoding.isPerTensor() || sizes == oldSizes) return encoding;
  if (sizes.empty() || !areKnown(sizes) || !areKnown(oldSizes)) return std::nullopt;
  const Sizes strides = stridesOf(sizes);
  const Sizes oldStrides = stridesOf(oldSizes);
  if (sizes[0] * strides[0] != oldSizes[0] * oldStrides[0]) return std::nullopt;

  Grid grid;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    grid.push_back(extentAfterReshape(encoding.grid, oldStrides, sizes[axis], strides[axis]));
  if (std::cmp_greater(cellCount(grid), encoding.cells.size())) return std::nullopt;

  Sizes old(oldSizes.size());
  return resampled(encoding.format, grid, [&](const Sizes& index) {
    const int64_t flat = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
    for (size_t axis = 0; axis < old.size(); ++axis)
      old[axis] = flat / oldStrides[axis] % oldSizes[axis];
    return encoding.at(old);
  });
}

std::optional<Encoding> concatenated(std::span<const Part> parts, int64_t axis) {
  if (parts.empty()) return std::nullopt;
  const Encoding& first = *parts[0].encoding;
  if (first.isPerTensor() &&
      std::ranges::all_of(parts, [&](const Part& part) { return *part.encoding == first; }))
    return first;
  if (std::ranges::any_of(parts, [&](const Part& part) { return part.encoding->format != first.format; }))
    return std::nullopt;
  const std::optional<size_t> along = fromFront(axis, std::ssize(parts[0].sizes));
  const std::optional<Grid> grid = along ? commonGrid(parts, *along) : std::nullopt;
  if (!along || !grid) return std::nullopt;

  return resampled(first.format, *grid, [&](Sizes index) {
    const Part* part = parts.data();
    for (; index[*along] >= part->sizes[*along]; ++part)
      index[*along] -= part->sizes[*along];
    return part->encoding->at(index);
  });
}

std::vector<Cell> transposedCells(std::span<const Cell> cells, int64_t rows) {
  const int64_t columns = std::ssize(cells) / rows;
  return sample({{columns, 1}, {rows, 1}},
                [&](const Sizes& index) { return cells[index[1] * columns + index[0]]; });
}

} // namespace graft::quant
