// One entry of a file, in each version, to an Encoding.
#include "runtime/quant/document.h"
#include "runtime/support/axis.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>

namespace graft::quant {
namespace {

constexpr int maxBits = 64;

Status problem(std::string message) { return failure("", std::move(message)); }

/// A number, or nested lists of them, flat.
struct Numbers {
  std::string_view key;
  Sizes shape;
  std::vector<double> flat;

  bool collect(Json json, size_t depth = 0) {
    if (!json.isArray()) {
      const std::optional<double> number = json.number();
      if (number) flat.push_back(*number);
      return number && depth == shape.size();
    }
    const std::vector<Json> items = json.items();
    if (depth == shape.size() && flat.empty()) shape.push_back(std::ssize(items));
    return depth < shape.size() && shape[depth] == std::ssize(items) && !items.empty() &&
           std::ranges::all_of(items, [&](Json item) { return collect(item, depth + 1); });
  }

  /// A single number serves all cells.
  double operator[](size_t cell) const { return flat[flat.size() == 1 ? 0 : cell]; }

  Status mustMatch(const Numbers& other) const {
    if (flat.size() == 1 || flat.size() == other.flat.size()) return {};
    return problem(concat(quote(key), " has ", counted(flat.size(), "number"), ", but ", quote(other.key),
                          " has ", other.flat.size()));
  }
};

/// The members of an object, by the type that each must have.
class Fields {
public:
  explicit Fields(Json object) : members_(object.members()) {}

  Json operator[](std::string_view key) const { return lookup(members_, key); }

  bool has(std::string_view key) const {
    const Json value = lookup(members_, key);
    return value && value.text() != "null";
  }

  /// In lower case. Versions differ on that, and on whether a truth value is a string.
  std::string word(std::string_view key) const {
    const Json value = lookup(members_, key);
    return llvm::StringRef(value.string().value_or(std::string(value.text()))).lower();
  }

  /// Whether the word is `yes`; a missing one is `no`.
  Result<bool> choice(std::string_view key, std::string_view no, std::string_view yes) const {
    const std::string found = word(key);
    if (has(key) && found != no && found != yes) return expected(key, concat(no, " or ", yes));
    return found == yes;
  }

  Result<int> integer(std::string_view key, int least, int most) const {
    const std::optional<double> number = lookup(members_, key).number();
    if (number && *number == std::floor(*number) && *number >= least && *number <= most)
      return static_cast<int>(*number);
    return expected(key, most == INT32_MAX ? "a positive integer"
                                           : concat("an integer from ", least, " to ", most));
  }

  Result<Numbers> numbers(std::string_view key) const {
    Numbers found{key};
    if (!found.collect(lookup(members_, key)))
      return expected(key, "a finite number, or lists of them of one length");
    return found;
  }

  Result<Numbers> numbersOrZero(std::string_view key) const {
    return has(key) ? numbers(key) : Numbers{key, {}, {0}};
  }

  Result<Numbers> scales(std::string_view key) const {
    GRAFT_ASSIGN(Numbers found, numbers(key));
    if (const double least = std::ranges::min(found.flat); least <= 0)
      return problem(concat(quote(key), " must be positive, but has ", least));
    return found;
  }

  Status expected(std::string_view key, std::string_view what) const {
    if (!has(key)) return problem(quote(key) + " is missing");
    const std::string_view text = lookup(members_, key).text();
    return problem(concat(quote(key), " must be ", what, text.size() < 40 ? ", not " + printable(text) : ""));
  }

private:
  std::vector<Json::Member> members_;
};

Status unknownShape() { return problem("its shape is not known, so it can have only one scale"); }

Result<Layout> layoutOf(const Value& value) {
  std::optional<Layout> layout = Layout::of(value);
  if (!layout) return unknownShape();
  return std::move(*layout);
}

Status misfit(size_t count, std::optional<int64_t> block, const Layout& layout) {
  return problem(concat("cannot place ", counted(count, "scale"),
                        block.value_or(0) == 0 ? "" : concat(" for blocks of ", block.value_or(0)), ": ",
                        layout.str()));
}

/// The format of an entry before 2.0.0.
Result<Format> readFormat(const Fields& fields, std::string_view bitsKey, std::string_view symmetryKey) {
  Format format;
  GRAFT_ASSIGN(format.isFloat, fields.choice("dtype", "int", "float"));
  GRAFT_ASSIGN(format.bits, fields.integer(bitsKey, 1, maxBits));
  GRAFT_ASSIGN(format.isSigned, fields.choice(symmetryKey, "false", "true"));
  if (format.isFloat && format.bits == 16) format.floatType = ElementType::Float16;
  if (format.isFloat && format.bits == 32) format.floatType = ElementType::Float;
  return format;
}

/// The cells of a flat list, on their tensor. Without a `block`, as in 0.6.1, their count implies it.
Result<Encoding> placeFlat(const Document& document, Format format, std::vector<Cell> cells,
                           std::optional<int64_t> block, const Value& value) {
  if (cells.size() == 1 && block.value_or(0) == 0) return Encoding::make(format, {}, std::move(cells));
  GRAFT_ASSIGN(const Layout layout, layoutOf(value));
  const std::optional<Grid> grid = layout.gridOfList(std::ssize(cells), block);
  if (!grid) return misfit(cells.size(), block, layout);
  if (document.listsByColumn(layout, *grid)) cells = transposedCells(cells, (*grid)[1].count());
  return Encoding::make(format, *grid, std::move(cells));
}

Result<Encoding> readObjects(const Document& document, Json source, const Value& value) {
  const std::vector<Json> objects = source.items();
  if (objects.empty() || !std::ranges::all_of(objects, &Json::isObject))
    return problem("expected a list of objects, one for the tensor or one for each channel");
  Format format;
  std::vector<Cell> cells;
  for (const Json object : objects) {
    const Fields fields(object);
    GRAFT_ASSIGN(const Format own, readFormat(fields, "bitwidth", "is_symmetric"));
    if (!cells.empty() && own != format) return problem("its channels differ in type, width or symmetry");
    format = own;
    Cell& cell = cells.emplace_back(Cell{.source = object});
    if (format.isFloat) continue;
    GRAFT_ASSIGN(const Numbers scale, fields.scales("scale"));
    GRAFT_ASSIGN(const Numbers offset, fields.numbers("offset"));
    if (scale.flat.size() + offset.flat.size() != 2)
      return problem("'scale' and 'offset' must be single numbers");
    cell.scale = scale[0];
    cell.offset = offset[0];
  }
  return placeFlat(document, format, std::move(cells), std::nullopt, value);
}

/// LPBQ: `blocks`, which have only multipliers, with the scales of the channels that they lie in.
Encoding withChannelScales(Encoding blocks, const Encoding& channels, double offset) {
  const std::vector<Cell> scales = channels.cellsOn(blocks.grid);
  for (size_t i = 0; i < scales.size(); ++i)
    blocks.cells[i] = {scales[i].scale, offset, blocks.cells[i].scale};
  return blocks;
}

std::vector<Cell> cellsOfScales(const Numbers& scales) {
  std::vector<Cell> cells;
  cells.reserve(scales.flat.size());
  for (const double scale : scales.flat)
    cells.push_back({scale});
  return cells;
}

Result<Encoding> readFlatLpbq(const Document& document, const Fields& fields, Format format,
                              const Value& value) {
  format.expandedBits = format.bits;
  GRAFT_ASSIGN(format.bits, fields.integer("compressed_bw", 1, format.expandedBits));
  GRAFT_ASSIGN(const int block, fields.integer("block_size", 1, INT32_MAX));
  GRAFT_ASSIGN(const Numbers multipliers, fields.scales("per_block_int_scale"));
  GRAFT_ASSIGN(const Numbers scales, fields.scales("scale"));
  GRAFT_ASSIGN(Encoding blocks, placeFlat(document, format, cellsOfScales(multipliers), block, value));
  GRAFT_ASSIGN(const Encoding channels, placeFlat(document, format, cellsOfScales(scales), 0, value));
  if (!channels.fits(blocks.grid)) return problem("'scale' has more channels than 'per_block_int_scale'");
  if (fields.has("offset")) {
    GRAFT_ASSIGN(const Numbers offsets, fields.numbers("offset"));
    const double middle = -std::ldexp(1, format.expandedBits - 1);
    if (std::ranges::any_of(offsets.flat, [&](double offset) { return offset != middle; }))
      return problem(concat("LPBQ is symmetric, so each 'offset' must be ", middle));
  }
  return withChannelScales(std::move(blocks), channels, -std::ldexp(1, format.bits - 1));
}

Result<Encoding> readFlat(const Document& document, const Fields& fields, const Value& value) {
  GRAFT_ASSIGN(const Format format, readFormat(fields, "bw", "is_sym"));
  if (format.isFloat && !fields.has("scale")) return Encoding::make(format, {}, {Cell()});
  const std::string kind = fields.word("enc_type");
  if (kind == "lpbq") return readFlatLpbq(document, fields, format, value);
  if (kind != "per_tensor" && kind != "per_channel" && kind != "per_block")
    return fields.expected("enc_type", "PER_TENSOR, PER_CHANNEL, PER_BLOCK or LPBQ");

  GRAFT_ASSIGN(const Numbers scales, fields.scales("scale"));
  GRAFT_ASSIGN(const Numbers offsets,
               format.isFloat ? fields.numbersOrZero("offset") : fields.numbers("offset"));
  GRAFT_ASSIGN(const Numbers shifts, fields.numbersOrZero("zero_point_shift"));
  GRAFT_TRY(offsets.mustMatch(scales));
  GRAFT_TRY(shifts.mustMatch(scales));
  if (kind == "per_tensor" && scales.flat.size() != 1)
    return problem(concat("it is PER_TENSOR, but has ", scales.flat.size(), " scales"));
  GRAFT_ASSIGN(const int block, kind == "per_block" ? fields.integer("block_size", 1, INT32_MAX) : 0);

  std::vector<Cell> cells = cellsOfScales(scales);
  for (size_t i = 0; i < cells.size(); ++i)
    cells[i].offset = offsets[i] + shifts[i];
  return placeFlat(document, format, std::move(cells), block, value);
}

Result<Format> readOutputType(const Fields& fields) {
  const std::string name = fields.word("output_dtype");
  if (const auto type = elementTypeNamed(name == "float32" ? "float" : name); type && isFloat(*type))
    return Format{.isFloat = true, .bits = static_cast<int>(bitWidth(*type)), .floatType = *type};
  llvm::StringRef rest = name;
  Format format{.isSigned = !rest.consume_front("u")};
  if (!rest.consume_front("int") || rest.getAsInteger(10, format.bits) || format.bits < 1 ||
      format.bits > maxBits)
    return fields.expected("output_dtype", "a type such as int4, uint8 or float8e4m3fn");
  return format;
}

/// The grid of scales that are shaped as QuantizeLinear wants them, or that are broadcast along some axes.
Result<Grid> nestedGrid(const Fields& fields, const Numbers& scales, const std::optional<Sizes>& sizes) {
  if (scales.flat.size() == 1 && !fields.has("block_size")) return Grid();
  if (!sizes) return unknownShape();
  Grid grid = uncutGrid(*sizes);
  const int rank = static_cast<int>(grid.size());
  GRAFT_ASSIGN(const int stated, fields.has("axis") ? fields.integer("axis", -rank, rank - 1) : 1);
  GRAFT_ASSIGN(const int block, fields.has("block_size") ? fields.integer("block_size", 0, INT32_MAX) : 0);
  if (block == 0 && scales.flat.size() == 1) return Grid();
  const std::optional<size_t> axis = fromFront(stated, static_cast<int64_t>(rank));
  if (!axis) return fields.expected("axis", "one of its axes");

  Sizes counts = scales.shape;
  if (block == 0 && counts.size() == 1) {
    counts.assign(rank, 1);
    counts[*axis] = scales.shape[0];
  }
  bool fits = counts.size() == grid.size();
  for (size_t i = 0; fits && i < grid.size(); ++i) {
    const bool isBlocked = i == *axis && block != 0;
    if (grid[i].size < 0 && !isBlocked && counts[i] > 1) grid[i].size = counts[i];
    if (isBlocked || counts[i] > 1) grid[i] = Extent::cut(grid[i].size, isBlocked ? block : 1);
    fits = grid[i].count() == counts[i];
  }
  if (fits) return grid;
  return problem(concat(quote(scales.key), " has shape ", textOf(scales.shape), ", which does not fit ",
                        block == 0 ? "" : concat("blocks of ", block, " on "), "axis ", stated, " of ",
                        textOf(*sizes)));
}

/// 2.0.0 has a scale for each channel either in the rank of the tensor or, for a matrix, as a plain list.
Result<Encoding> readChannelScales(const Fields& fields, const Numbers& multipliers, const Encoding& blocks) {
  GRAFT_ASSIGN(Numbers scales, fields.scales("per_channel_float_scale"));
  if (scales.flat.size() == 1) return Encoding::make({}, {}, cellsOfScales(scales));
  Grid grid = blocks.grid;
  const int rank = static_cast<int>(multipliers.shape.size());
  GRAFT_ASSIGN(const int axis, fields.has("axis") ? fields.integer("axis", -rank, rank - 1) : 1);
  Sizes counts = multipliers.shape;
  if (const std::optional<size_t> along = fromFront(axis, std::ssize(grid))) {
    grid[*along].block = 0;
    counts[*along] = 1;
  }
  if (cellCount(grid) != std::ssize(scales.flat) || (scales.shape.size() != 1 && scales.shape != counts))
    return problem(concat(quote(scales.key), " has shape ", textOf(scales.shape), ", not ", textOf(counts)));
  return Encoding::make({}, grid, cellsOfScales(scales));
}

/// 2.1.0 may give `y_scale` as the operands of a DequantizeLinear, whose input is `stored`. A cell for each
/// of its numbers.
Result<std::vector<Cell>> readQuantizedScales(const Fields& fields, const Numbers& stored) {
  GRAFT_ASSIGN(const Numbers scales, fields.scales("x_scale"));
  GRAFT_ASSIGN(const Numbers zeroPoints, fields.numbersOrZero("x_zero_point"));
  GRAFT_TRY(zeroPoints.mustMatch(scales));
  GRAFT_ASSIGN(const Grid grid, nestedGrid(fields, scales, stored.shape));
  std::vector<Cell> cells = cellsOfScales(scales);
  for (size_t i = 0; i < cells.size(); ++i)
    cells[i].multiplierZeroPoint = zeroPoints[i];

  cells = Encoding::make({}, grid, std::move(cells)).cellsOn(finestGrid(stored.shape));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i].multiplier = stored[i] - cells[i].multiplierZeroPoint;
    if (cells[i].multiplier <= 0)
      return problem(concat("'x' less 'x_zero_point' must be positive, but has ", cells[i].multiplier));
  }
  return cells;
}

Result<Encoding> readNested(const Fields& fields, const Value& value) {
  GRAFT_ASSIGN(Format format, readOutputType(fields));
  if (format.isFloat && !fields.has("y_scale")) return Encoding::make(format, {}, {Cell()});
  const bool isLpbq = fields.has("per_block_int_scale");
  if (isLpbq) GRAFT_TRY(fields.integer("block_size", 1, INT32_MAX));
  const bool hasQuantizedScales = !isLpbq && fields["y_scale"].isObject();
  const Fields scaleFields(hasQuantizedScales ? fields["y_scale"] : Json());
  GRAFT_ASSIGN(const Numbers scales, hasQuantizedScales
                                         ? scaleFields.numbers("x")
                                         : fields.scales(isLpbq ? "per_block_int_scale" : "y_scale"));
  GRAFT_ASSIGN(const Numbers zeroPoints, fields.numbersOrZero("y_zero_point"));
  GRAFT_TRY(zeroPoints.mustMatch(scales));
  GRAFT_ASSIGN(const Grid grid, nestedGrid(fields, scales, sizesOf(value)));

  const double least = format.isSigned ? -std::ldexp(1, format.bits - 1) : 0;
  if (isLpbq || hasQuantizedScales) format.expandedBits = 2 * format.bits;
  format.multiplierType = elementTypeNamed(scaleFields.word("input_dtype")).value_or(ElementType::Undefined);
  GRAFT_ASSIGN(std::vector<Cell> cells,
               hasQuantizedScales ? readQuantizedScales(scaleFields, scales) : cellsOfScales(scales));
  Encoding encoding = Encoding::make(format, grid, std::move(cells));
  if (isLpbq) {
    GRAFT_ASSIGN(const Encoding channels, readChannelScales(fields, scales, encoding));
    encoding = withChannelScales(std::move(encoding), channels, least);
  }
  for (size_t i = 0; i < encoding.cells.size(); ++i)
    encoding.cells[i].offset = least - zeroPoints[i];
  return encoding;
}

} // namespace

Result<Encoding> readEncoding(const Document& document, Json source, const Value& value) {
  if (document.version == Version::Objects) return readObjects(document, source, value);
  if (document.version == Version::Flat) return readFlat(document, Fields(source), value);
  return readNested(Fields(source), value);
}

} // namespace graft::quant
