// Casts, quantization, and operators that make a tensor from a few numbers.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

enum class Family : uint8_t { Float, Integer, Bool, Other };

Family familyOf(World& world, const OpenType& type) {
  if (type.isIn(world, floatTypes())) return Family::Float;
  if (type.isIn(world, integerTypes())) return Family::Integer;
  return type.isIn(world, only(ElementType::Bool)) ? Family::Bool : Family::Other;
}

Term numberOf(World& world, const OpenType& type) { return static_cast<int>(type.decided(world)); }

/// A float that the integer cannot hold gives a result that nothing specifies.
Term toInteger(World& world, Term x, const OpenType& to) {
  const Range& range = rangeOf(to.decided(world));
  const Term stray = function("stray_cast", {x, numberOf(world, to)}, range, Sort::Integer);
  return choice(isIn(truncate(x), range), truncate(x), stray);
}

void castTo(Call& call, const OpenType& to) {
  World& world = call.world;
  Array& x = call.input();
  const Family source = familyOf(world, x.type), target = familyOf(world, to);
  if (call.find("saturate") &&
      !to.isIn(world, typesWhere([](ElementType it) { return isFloat(it) && bitWidth(it) <= 8; })))
    call.requireInRuntime(equal(call.scalar("saturate"), 1));
  const auto convert = [=, &world, &x](Term element) {
    if (source == Family::Other || target == Family::Other) {
      const Term from = numberOf(world, x.type), into = numberOf(world, to);
      return from == into ? element : function("text_cast", {element, from, into});
    }
    if (target == Family::Bool) return indicator(!equal(element, 0));
    if (target == Family::Float || source == Family::Bool) return element;
    return source == Family::Float ? toInteger(world, element, to)
                                   : wrap(element, rangeOf(to.decided(world)));
  };
  call.give(to, x.dims(), [=, &x](const Terms& index) { return convert(x.at(index)); });
  call.results[0]->broadcastElements = [=, &x](const Terms& index) { return convert(x.broadcastAt(index)); };
}

void cast(Call& call) {
  call.require(call.find("to") != nullptr);
  castTo(call, call.find("to")->type);
}

void castLike(Call& call) { castTo(call, call.input(1).type); }

/// The element of a scale or zero point that serves each index of the data.
Elements quantizationOperand(Call& call, size_t position) {
  Array* operand = call.findInput(position);
  if (!operand) return [](const Terms&) { return Term(0); };
  const Terms dims = call.input().dims(), own = operand->dims();
  call.require(equal(productOf(own), call.input(1).count()));
  if (call.schema.attribute("block_size") && call.world.branch(!equal(call.scalar("block_size"), 0)))
    throw Unsupported{"quantization by blocks has no stated meaning"};
  call.require(own.size() <= 1);
  if (own.empty() || call.world.branch(equal(own[0], 1)))
    return [=](const Terms&) { return operand->at(Terms(own.size(), 0)); };
  const size_t axis = call.axis(dims.size());
  call.require(equal(own[0], dims[axis]));
  return [=](const Terms& index) { return operand->at({index[axis]}); };
}

void dequantize(Call& call) {
  Array& x = call.input();
  x.type.isIn(call.world, floatTypes());
  const Elements scale = quantizationOperand(call, 1), zero = quantizationOperand(call, 2);
  const Array* stated = call.find("output_dtype");
  if (stated) call.requireInRuntime(truth(stated->type.isSame(call.world, call.input(1).type)));
  call.give(stated ? stated->type : call.input(1).type, x.dims(),
            [=, &x](const Terms& index) { return (x.at(index) - zero(index)) * scale(index); });
}

void constantOfShape(Call& call) {
  const Terms dims = call.list(call.schema.inputs[0].name);
  for (const Term size : dims)
    call.require(size >= 0);
  Array* value = call.find("value");
  if (!value) return call.give(ElementType::Float, dims, [](const Terms&) { return Term(0); });
  call.require(value->takesRank(1) || call.side == Call::Side::New);
  call.require(equal(value->count(), 1));
  call.give(value->type, dims, [=](const Terms&) { return value->atFlat(0); });
}

void range(Call& call) {
  const bool isFloat = call.input().type.isIn(call.world, floatTypes());
  const Term start = call.scalar("start"), limit = call.scalar("limit"), delta = call.scalar("delta");
  call.require(!equal(delta, 0));
  const Term count = isFloat ? -floor((start - limit) * inverse(delta)) : quotientUp(limit - start, delta);
  call.give({max(count, 0)}, [=](const Terms& index) { return start + index[0] * delta; });
}

void shape(Call& call) {
  const Terms dims = call.input().dims();
  const auto bound = [&](std::string_view name, Term otherwise) {
    const Term position = min(max(fromFront(call.scalarOr(name, otherwise), dims.size()), 0), dims.size());
    return call.world.valueIn(position, 0, std::ssize(dims));
  };
  const int64_t start = bound("start", 0), end = bound("end", dims.size());
  call.give(call.world.list(ElementType::Int64, slice(dims, start, std::max(start, end))));
}

void size(Call& call) { call.give(call.world.scalar(ElementType::Int64, call.input().count())); }

} // namespace

Rows conversionRows() {
  static constexpr Row rows[] = {
      {Op::Cast, cast},
      {Op::CastLike, castLike},
      {Op::ConstantOfShape, constantOfShape},
      {Op::DequantizeLinear, dequantize},
      {Op::Range, range},
      {Op::Shape, shape},
      {Op::Size, size},
  };
  return rows;
}

} // namespace graft::ops::meanings
