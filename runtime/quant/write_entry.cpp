// An Encoding to one entry of a file, in each version. Where a version has no form for a grid, a finer one
// that repeats some numbers takes its place.
#include "runtime/quant/document.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graft::quant {
namespace {

/// As Python writes a float.
std::string real(double number) {
  std::string text = shortestDigits(number + 0.0);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string integer(double number) {
  const bool isWhole = number == std::floor(number) && std::abs(number) < 0x1p63;
  return isWhole ? concat(static_cast<int64_t>(number)) : real(number);
}

using ShowCell = FunctionRef<std::string(const Cell&)>;

constexpr auto scaleOf = [](const Cell& cell) { return real(cell.scale); };
constexpr auto multiplierOf = [](const Cell& cell) { return integer(cell.multiplier); };

void writeNested(JsonWriter& json, std::span<const Cell> cells, std::span<const int64_t> shape,
                 ShowCell show) {
  if (shape.empty()) return json.rawValue(show(cells[0]));
  const size_t step = cells.size() / shape[0];
  json.array([&] {
    for (size_t start = 0; start < cells.size(); start += step)
      writeNested(json, cells.subspan(start, step), shape.subspan(1), show);
  });
}

std::string nested(std::span<const Cell> cells, std::span<const int64_t> shape, ShowCell show) {
  return jsonText([&](JsonWriter& json) { writeNested(json, cells, shape, show); });
}

std::string list(std::span<const Cell> cells, ShowCell show) {
  return nested(cells, Sizes{std::ssize(cells)}, show);
}

Status inexpressible(const Layout& layout) {
  return failure("", "this version has no form for the way its scales now lie: " + layout.str());
}

/// LPBQ: a cell for each channel, if all its blocks along `axis` have one scale.
std::optional<std::vector<Cell>> channelCells(const Encoding& encoding, const Grid& grid, size_t axis) {
  Grid channels = grid;
  channels[axis].block = 0;
  const Encoding first = Encoding::make({}, channels, encoding.cellsOn(channels));
  if (!std::ranges::equal(first.cellsOn(grid), encoding.cellsOn(grid), {}, &Cell::scale, &Cell::scale))
    return std::nullopt;
  return first.cells;
}

/// The size of the blocks on the input axis, 0 if there are none. Before 2.0.0 all have one size.
int64_t evenBlock(const Encoding& encoding, const Layout& layout) {
  if (!layout.axes || layout.axes->input >= encoding.grid.size()) return 0;
  const Extent& extent = encoding.grid[layout.axes->input];
  return extent.block == 0 ? 0 : std::gcd(extent.block, extent.size);
}

/// A grid that the encoding fits, and that a reader will infer from the length of its list.
Result<Grid> listedGrid(const Encoding& encoding, const Layout& layout, bool statesBlock) {
  const int64_t block = evenBlock(encoding, layout);
  for (const Grid& grid : {layout.weightGrid(block, false), layout.weightGrid(block, true), encoding.grid}) {
    const auto inferred =
        layout.gridOfList(cellCount(grid), statesBlock ? std::optional(block) : std::nullopt);
    if (inferred && encoding.fits(*inferred)) return *inferred;
  }
  return inexpressible(layout);
}

/// The cells on `grid`, in the order of the document's flat lists.
std::vector<Cell> listedCells(const Document& document, const Encoding& encoding, const Layout& layout,
                              const Grid& grid) {
  const std::vector<Cell> cells = encoding.cellsOn(grid);
  return document.listsByColumn(layout, grid) ? transposedCells(cells, grid[0].count()) : cells;
}

Result<std::string> writeObjects(const Document& document, const Encoding& encoding, const Layout& layout) {
  GRAFT_ASSIGN(const Grid grid, encoding.isPerTensor() ? Grid() : listedGrid(encoding, layout, false));
  return list(listedCells(document, encoding, layout, grid),
              [](const Cell& cell) { return JsonObject(cell.source).str(); });
}

Status setFlatLpbq(const Document& document, JsonObject& object, const Encoding& encoding,
                   const Layout& layout) {
  GRAFT_ASSIGN(const Grid grid, listedGrid(encoding, layout, true));
  if (!layout.axes) return inexpressible(layout);
  const auto channels = channelCells(encoding, grid, layout.axes->input);
  if (!channels) return inexpressible(layout);
  const Extent& inputs = grid[layout.axes->input];
  const double middle = -std::ldexp(1, encoding.format.expandedBits - 1);
  object.set("block_size", concat(inputs.block == 0 ? inputs.size : inputs.block));
  object.set("scale", list(*channels, scaleOf));
  object.set("offset", list(*channels, [&](const Cell&) { return integer(middle); }));
  object.set("per_block_int_scale", list(listedCells(document, encoding, layout, grid), multiplierOf));
  return {};
}

Status setFlat(const Document& document, JsonObject& object, const Encoding& encoding, const Layout& layout) {
  if (encoding.format.isLpbq()) return setFlatLpbq(document, object, encoding, layout);
  GRAFT_ASSIGN(const Grid grid, encoding.isPerTensor() ? Grid() : listedGrid(encoding, layout, true));
  const std::vector<Cell> cells = listedCells(document, encoding, layout, grid);

  const int64_t block = evenBlock(encoding, layout);
  object.set("enc_type", jsonString(grid.empty() ? "PER_TENSOR" : block == 0 ? "PER_CHANNEL" : "PER_BLOCK"));
  if (block == 0)
    object.erase("block_size");
  else
    object.set("block_size", concat(block));
  object.set("scale", list(cells, scaleOf));
  object.set("offset", list(cells, [](const Cell& cell) { return real(std::floor(cell.offset)); }));
  const auto shiftOf = [](const Cell& cell) { return cell.offset - std::floor(cell.offset); };
  if (object.has("zero_point_shift") || std::ranges::any_of(cells, shiftOf))
    object.set("zero_point_shift", list(cells, [&](const Cell& cell) { return real(shiftOf(cell)); }));
  return {};
}

/// An encoding in the terms of QuantizeLinear.
struct NestedForm {
  Grid grid;
  /// Of the scales.
  Sizes shape;
  std::optional<size_t> axis;
  int64_t block = 0;
};

/// Blocks on `axis`, and single indices on the other axes that are cut.
NestedForm blockedForm(Grid grid, size_t axis) {
  NestedForm form{.axis = axis, .block = grid[axis].block == 0 ? grid[axis].size : grid[axis].block};
  for (size_t i = 0; i < grid.size(); ++i) {
    if (i != axis && grid[i].block != 0) grid[i].block = 1;
    form.shape.push_back(grid[i].count());
  }
  form.grid = std::move(grid);
  return form;
}

NestedForm nestedForm(const Encoding& encoding, const Layout& layout) {
  if (encoding.isPerTensor()) return {};
  const Grid& grid = encoding.grid;
  const auto coarsest = std::ranges::max_element(grid, {}, &Extent::block);
  const size_t axis = coarsest - grid.begin();
  if (coarsest->block == 1 && coarsest->count() == cellCount(grid)) return {grid, {coarsest->count()}, axis};
  const bool isWeight =
      layout.axes && layout.sizes.size() == grid.size() && grid[layout.axes->input].size > 0;
  return blockedForm(grid, coarsest->block == 1 && isWeight ? layout.axes->input : axis);
}

/// LPBQ's blocks lie on an axis along which the channel scales do not change; the inputs, if that will do.
std::optional<NestedForm> lpbqForm(const Encoding& encoding, const Layout& layout) {
  const Grid grid = encoding.isPerTensor() ? uncutGrid(layout.sizes) : encoding.grid;
  std::vector<size_t> axes(grid.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](size_t axis) {
    return std::pair(grid[axis].block > 1, layout.axes && layout.axes->input == axis);
  });
  for (const size_t axis : axes)
    if (NestedForm form = blockedForm(grid, axis); form.block > 0 && channelCells(encoding, form.grid, axis))
      return form;
  return std::nullopt;
}

void setAxisAndBlock(JsonObject& object, const NestedForm& form) {
  if (form.axis)
    object.set("axis", concat(*form.axis));
  else
    object.erase("axis");
  if (form.block != 0)
    object.set("block_size", concat(form.block));
  else
    object.erase("block_size");
}

/// The form of the second level of 2.1.0's scales: one for all, one for each index of an axis, or else one
/// each.
NestedForm secondLevelForm(const Encoding& scales, const Sizes& shape) {
  std::vector<NestedForm> forms{{uncutGrid(shape)}};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    forms.emplace_back(NestedForm{uncutGrid(shape), {shape[axis]}, axis}).grid[axis].block = 1;
  const auto level = [](const Cell& cell) { return std::pair(cell.scale, cell.multiplierZeroPoint); };
  for (const NestedForm& form : forms) {
    const Encoding coarse = Encoding::make({}, form.grid, scales.cellsOn(form.grid));
    if (std::ranges::equal(coarse.cellsOn(finestGrid(shape)), scales.cells, {}, level, level)) return form;
  }
  return {scales.grid, shape, 0, 1};
}

/// 2.1.0's `y_scale` as the operands of a DequantizeLinear, in place of `original`.
std::string quantizedScales(Json original, const Format& format, std::vector<Cell> cells,
                            const Sizes& shape) {
  JsonObject object(original);
  object.set("x", nested(cells, shape, [&](const Cell& cell) {
               return (isFloat(format.multiplierType) ? real
                                                      : integer)(cell.multiplier + cell.multiplierZeroPoint);
             }));
  const Encoding scales = Encoding::make({}, finestGrid(shape), std::move(cells));
  const NestedForm form = secondLevelForm(scales, shape);
  cells = scales.cellsOn(form.grid);
  object.set("x_scale", nested(cells, form.shape, scaleOf));
  if (object.has("x_zero_point") || std::ranges::any_of(cells, &Cell::multiplierZeroPoint))
    object.set("x_zero_point",
               nested(cells, form.shape, [](const Cell& cell) { return integer(cell.multiplierZeroPoint); }));
  setAxisAndBlock(object, form);
  return object.str();
}

Status setNested(JsonObject& object, const Entry& entry, const Layout& layout) {
  const Encoding& encoding = *entry.encoding;
  const Format& format = encoding.format;
  const Json originalScale = lookup(entry.source.members(), "y_scale");
  NestedForm form = nestedForm(encoding, layout);
  // LPBQ stays in blocks even if only one is left. 2.1.0 can put them on any axis.
  if (format.isLpbq() && object.has("block_size") && !(originalScale.isObject() && form.block > 1))
    form = lpbqForm(encoding, layout).value_or(form);
  const std::vector<Cell> cells = encoding.cellsOn(form.grid);
  if (!format.isLpbq()) {
    object.set("y_scale", nested(cells, form.shape, scaleOf));
  } else if (originalScale.isObject()) {
    object.set("y_scale", quantizedScales(originalScale, format, cells, form.shape));
  } else {
    const auto channels =
        form.block > 0 && form.axis ? channelCells(encoding, form.grid, *form.axis) : std::nullopt;
    if (!channels || !form.axis) return inexpressible(layout);
    Sizes shape = form.shape;
    shape[*form.axis] = 1;
    object.set("per_channel_float_scale", nested(*channels, shape, scaleOf));
    object.set("per_block_int_scale", nested(cells, form.shape, multiplierOf));
  }

  const double least = format.isSigned ? -std::ldexp(1, format.bits - 1) : 0;
  const auto zeroPointOf = [&](const Cell& cell) { return least - cell.offset; };
  if (object.has("y_zero_point") || std::ranges::any_of(cells, zeroPointOf))
    object.set("y_zero_point",
               nested(cells, form.shape, [&](const Cell& cell) { return integer(zeroPointOf(cell)); }));
  setAxisAndBlock(object, form);
  return {};
}

/// Whether the entry as it was read means the same for `value`, whose consumers may be others by now.
bool isStillTrue(const Document& document, const Entry& entry, const Value& value) {
  if (!entry.isAsRead) return false;
  if (entry.encoding->isPerTensor() && !entry.encoding->format.isLpbq()) return true;
  const Result<Encoding> reread = readEncoding(document, entry.source, value);
  return reread && *reread == *entry.encoding;
}

} // namespace

Result<std::string> writeEntry(const Document& document, const Entry& entry, const Value& value) {
  const Encoding& encoding = *entry.encoding;
  const auto layout = [&] { return Layout::of(value).value_or(Layout()); };
  if (document.version == Version::Objects)
    return writeObjects(document, encoding, encoding.isPerTensor() ? Layout() : layout());

  JsonObject object(entry.source);
  object.set("name", jsonString(value.name()));
  if (!isStillTrue(document, entry, value))
    GRAFT_TRY(document.version == Version::Flat ? setFlat(document, object, encoding, layout())
                                                : setNested(object, entry, layout()));
  return object.str();
}

} // namespace graft::quant
