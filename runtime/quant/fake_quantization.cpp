// Encodings as arithmetic. QuantizeLinear would not do: it has few widths, and blocks only from opset 21.
#include "graft/builder.h"
#include "graft/encodings.h"
#include "graft/shapes.h"
#include "runtime/ir/numbers.h"
#include "runtime/quant/encodings.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cmath>

namespace graft {
namespace quant {
namespace {

constexpr int64_t opsetOfBroadcastingMax = 8;
constexpr int64_t opsetOfRound = 11;

/// Builds the nodes that round one value.
class Rounder {
public:
  Rounder(Builder builder, const Encoding& encoding, ElementType type)
      : builder_(builder),
        encoding_(encoding),
        type_(type),
        working_(type == ElementType::Double ? type : ElementType::Float) {}

  Value* round(Value& value) const {
    Value* scale = parameter([](const Cell& cell) { return cell.scale * cell.multiplier; });
    Value* steps = builder_.value(Op::Div, {cast(&value, type_, working_), scale});
    steps = encoding_.format.isFloat ? toNearestFloat(steps) : toNearestLevel(steps);
    return cast(builder_.value(Op::Mul, {steps, scale}), working_, type_);
  }

private:
  Value* toNearestLevel(Value* steps) const {
    // A fractional offset shifts all levels, so that zero lies between two. AIMET rounds it up.
    const auto shiftOf = [](const Cell& cell) { return cell.offset - std::floor(cell.offset); };
    Value* shift = std::ranges::any_of(encoding_.cells, shiftOf) ? parameter(shiftOf) : nullptr;
    if (shift) steps = builder_.value(Op::Sub, {steps, shift});
    steps = !shift && builder_.graph().opset() >= opsetOfRound
                ? builder_.value(Op::Round, {steps})
                : builder_.value(Op::Floor, {builder_.value(Op::Add, {steps, scalar(0.5)})});
    const double range = std::ldexp(1, encoding_.format.bits) - 1;
    steps = clamp(steps, parameter([](const Cell& cell) { return std::floor(cell.offset); }),
                  parameter([&](const Cell& cell) { return std::floor(cell.offset) + range; }));
    return shift ? builder_.value(Op::Add, {steps, shift}) : steps;
  }

  Value* toNearestFloat(Value* steps) const {
    const ElementType target = encoding_.format.floatType;
    if (bitWidth(target) >= bitWidth(working_)) return steps;
    uint64_t bits = (uint64_t{1} << (bitWidth(target) - 1)) - 1;
    while (!std::isfinite(decodeFloat(target, bits)))
      --bits;
    const double largest = decodeFloat(target, bits);
    return cast(cast(clamp(steps, scalar(-largest), scalar(largest)), working_, target), target, working_);
  }

  Value* clamp(Value* value, Value* least, Value* most) const {
    return builder_.value(Op::Min, {builder_.value(Op::Max, {value, least}), most});
  }

  Value* cast(Value* value, ElementType from, ElementType to) const {
    return from == to ? value : builder_.value(Op::Cast, {value}, {{"to", static_cast<int64_t>(to)}});
  }

  Value* constant(const Sizes& shape, const std::vector<double>& numbers) const {
    if (working_ == ElementType::Double) return builder_.constant(Tensor::of<double>(shape, numbers));
    return builder_.constant(Tensor::of<float>(shape, std::vector<float>(numbers.begin(), numbers.end())));
  }

  Value* scalar(double number) const { return constant({}, {number}); }

  /// A number of each cell, in a shape that broadcasts to the tensor. Blocks are spread out when the model
  /// runs.
  Value* parameter(FunctionRef<double(const Cell&)> numberOf) const {
    std::vector<double> numbers(encoding_.cells.size());
    std::ranges::transform(encoding_.cells, numbers.begin(), numberOf);
    if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) return scalar(numbers[0]);

    const Grid& grid = encoding_.grid;
    Sizes counts(grid.size());
    std::ranges::transform(grid, counts.begin(), &Extent::count);
    Value* spread = constant(counts, numbers);
    for (int64_t axis = 0; axis < std::ssize(grid); ++axis) {
      if (grid[axis].block <= 1) continue;
      Sizes cells(grid[axis].size);
      for (int64_t index = 0; index < grid[axis].size; ++index)
        cells[index] = index / grid[axis].block;
      spread = builder_.value(Op::Gather, {spread, builder_.list(cells)}, {{"axis", axis}});
    }
    return spread;
  }

  Builder builder_;
  const Encoding& encoding_;
  ElementType type_, working_;
};

/// Why the value cannot be rounded, or "".
std::string obstacle(const Value& value, const Format& format, ElementType type) {
  const int64_t opset = value.graph().opset();
  if (opset < opsetOfBroadcastingMax) return concat("that needs opset ", opsetOfBroadcastingMax, " or later");
  if (type == ElementType::Undefined) return "its element type is not known";
  if (!format.isFloat) return "";
  if (format.floatType == ElementType::Undefined)
    return concat("the file does not say which ", format.bits, "-bit float");
  const OpSchema* cast = findSchema(Op::Cast, opset);
  if (cast && !cast->outputs[0].allows(format.floatType))
    return concat("opset ", opset, " has no ", nameOf(format.floatType));
  return "";
}

Builder builderAfter(const Value& value) {
  if (value.producer()) return Builder::after(*value.producer());
  Node* first = value.graph().firstNode();
  return first ? Builder::before(*first) : Builder::atEnd(value.graph());
}

void insertRounding(Value& value, const Encoding& encoding, ElementType type) {
  // An input that is also an output has one name for both, so there it stays as it came.
  std::vector<Use*> uses;
  for (Use& use : value.uses())
    if (!use.isGraphOutput() || !value.isGraphInput()) uses.push_back(&use);
  if (uses.empty()) return;

  Value& rounded = *Rounder(builderAfter(value), encoding, type).round(value);
  if (value.isGraphOutput() && !value.isGraphInput()) {
    rounded.takeName(value);
    if (value.type()) rounded.setType(*value.type());
  }
  for (Use* use : uses)
    use->set(&rounded);
}

} // namespace
} // namespace quant

Status insertFakeQuantization(Model& model) {
  auto* encodings = model.extension<quant::Encodings>();
  if (!encodings) return {};
  GRAFT_TRY(encodings->checkIntact());
  const std::vector<quant::BoundEntry> entries = encodings->entries();
  Shapes& shapes = Shapes::of(model);
  std::vector<ElementType> types;
  for (const auto& [value, entry] : entries) {
    ElementType type = shapes.elementType(*value);
    if (type == ElementType::Undefined && value->type()) type = value->type()->elementType;
    if (const std::string reason = quant::obstacle(*value, entry.encoding->format, type); !reason.empty())
      return failure("", concat("cannot simulate the encoding of ", quote(value->name()), ": ", reason));
    types.push_back(type);
  }
  model.detach(*encodings);
  for (size_t i = 0; i < entries.size(); ++i)
    if (isFloat(types[i])) quant::insertRounding(*entries[i].value, *entries[i].entry.encoding, types[i]);
  return {};
}

} // namespace graft
