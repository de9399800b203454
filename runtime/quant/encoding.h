// How one tensor is quantized, whatever file says so, and what becomes of that when its elements move.
#pragma once

#include "graft/element_type.h"
#include "graft/function_ref.h"
#include "runtime/quant/json.h"

namespace graft::quant {

/// Negative where a size is not known.
using Sizes = std::vector<int64_t>;

/// The numbers that a quantized element can take.
struct Format {
  bool isFloat = false;
  /// Symmetric before 2.0.0; a signed type from then on.
  bool isSigned = false;
  int bits = 0;
  /// For scales of two levels, as LPBQ's: the width that a block's numbers expand to. Otherwise 0.
  int expandedBits = 0;
  /// Undefined for integers, and where the file gives only a width that several types have.
  ElementType floatType = ElementType::Undefined;
  /// The type of the multipliers, where 2.1.0 states it, as NVFP4 does.
  ElementType multiplierType = ElementType::Undefined;

  bool isLpbq() const { return expandedBits != 0; }
  friend bool operator==(const Format&, const Format&) = default;
};

/// The parameters that some elements share: real = scale × multiplier × (q + offset), with q in 0…2^bits − 1.
struct Cell {
  double scale = 1;
  double offset = 0;
  /// LPBQ's integer scale of a block.
  double multiplier = 1;
  /// 2.1.0 stores the multiplier plus this number.
  double multiplierZeroPoint = 0;
  /// In 0.6.1, the object that it was read from.
  Json source;

  friend bool operator==(const Cell& a, const Cell& b) {
    return a.scale == b.scale && a.offset == b.offset && a.multiplier == b.multiplier;
  }
};

/// How an axis is cut into cells.
struct Extent {
  int64_t size = 0;
  /// The indices in each cell, of which the last may have fewer. 0 if the axis is not cut.
  int64_t block = 0;

  /// A block that covers the axis does not cut it.
  static Extent cut(int64_t size, int64_t block) { return {size, block < size ? block : 0}; }
  int64_t count() const { return block == 0 ? 1 : (size + block - 1) / block; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

/// An Extent for each axis. Per channel, one axis is cut into single indices; per block, another is cut too.
using Grid = std::vector<Extent>;

Grid uncutGrid(const Sizes& sizes);
/// A cell for each element.
Grid finestGrid(const Sizes& sizes);
int64_t cellCount(const Grid& grid);

struct Encoding {
  Format format;
  /// Empty exactly if there is one cell, which then fits any shape.
  Grid grid;
  /// Row-major over the grid.
  std::vector<Cell> cells;

  static Encoding make(Format format, Grid grid, std::vector<Cell> cells);

  bool isPerTensor() const { return grid.empty(); }
  /// The cell of the element at `index`.
  const Cell& at(std::span<const int64_t> index) const;
  /// Whether each cell of `finer` lies within one of this encoding's.
  bool fits(const Grid& finer) const;
  /// The same parameters for each cell of a grid that it fits.
  std::vector<Cell> cellsOn(const Grid& finer) const;

  friend bool operator==(const Encoding&, const Encoding&) = default;
};

// Each of these gives every element the parameters that it had, or nothing if the arguments do not fit.
std::optional<Encoding> sliced(const Encoding& encoding, int64_t axis, int64_t begin, int64_t end);
std::optional<Encoding> transposed(const Encoding& encoding, std::span<const int64_t> permutation);
/// Also nothing if that would take more cells, as when channels are interleaved.
std::optional<Encoding> reshaped(const Encoding& encoding, const Sizes& sizes);

struct Part {
  const Encoding* encoding;
  Sizes sizes;
};
/// The parts must have one format.
std::optional<Encoding> concatenated(std::span<const Part> parts, int64_t axis);

/// The cells of a matrix-shaped grid, column by column.
std::vector<Cell> transposedCells(std::span<const Cell> cells, int64_t rows);

} // namespace graft::quant
