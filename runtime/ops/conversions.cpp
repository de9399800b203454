// Operators that change the element type: casts and quantization.
#include "runtime/fold/blocks.h"
#include "runtime/ops/family.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace graft::ops {
namespace {

Dim cast(Dim element, ElementType from, ElementType to) {
  if (from == to) return element;
  if (!isFloat(from)) {
    if (to == ElementType::Bool)
      return isNonNegative(element) ? minOf(element, 1) : 1 - elementOf(proveEqual(element, 0));
    if (!isFloat(to)) return fitted(element, to);
    // A larger number would be rounded twice.
    const bool isExact = element.isStatic() && std::abs(static_cast<double>(element.value())) < 0x1p53;
    return isExact ? roundedTo(to, static_cast<double>(element.value())) : Dim::unknown();
  }
  const std::optional<double> real = realOf(element);
  if (!real || !(std::abs(*real) < 0x1p62)) return Dim::unknown();
  if (to == ElementType::Bool) return *real != 0;
  if (isFloat(to)) return roundedTo(to, *real);
  // Runtimes differ on fractions for the narrow types.
  return bitWidth(to) >= 8 ? fitted(static_cast<int64_t>(*real), to) : Dim::unknown();
}

void inferCast(Inference& call) {
  if (call.node().is(Op::Cast)) call.setTypeFrom("to", ElementType::Undefined);
  const Facts& x = call.input(0);
  DimVector elements;
  for (const Dim element : x.elements)
    elements.push_back(cast(element, x.elementType, call.outputType()));
  call.set(0, x.shape(), elements);
}

/// The magnitude that `saturate` clamps to, for the types that it applies to.
std::optional<float> saturationOf(ElementType type) {
  switch (type) {
  case ElementType::Float8E4M3FN: return 448;
  case ElementType::Float8E4M3FNUZ: return 240;
  case ElementType::Float8E5M2:
  case ElementType::Float8E5M2FNUZ: return 57344;
  default: return std::nullopt;
  }
}

/// Finishes results that are bound for a float8 type.
class Saturation {
public:
  Saturation(const Evaluation& call, ElementType type)
      : limit_(call.integer("saturate", 1) != 0 ? saturationOf(type) : std::nullopt),
        // Before opset 24, ONNX asked for NaN here, and runtimes gave the largest number.
        refusesInfinity_(limit_ && call.version() < 24 &&
                         (type == ElementType::Float8E4M3FNUZ || type == ElementType::Float8E5M2FNUZ)) {}

  Fallible fallible() const { return Fallible{refusesInfinity_}; }

  bool apply(Block<float>& block) const {
    for (size_t i = 0; limit_ && i < block.size; ++i) {
      if (refusesInfinity_ && std::isinf(block.result[i])) return false;
      block.result[i] = std::clamp(block.result[i], -*limit_, *limit_);
    }
    return true;
  }

private:
  std::optional<float> limit_;
  bool refusesInfinity_;
};

bool castToPowerOfTwo(Evaluation& call) {
  const std::string_view mode = call.text("round_mode");
  if (mode != "up" && mode != "down" && mode != "nearest") return false;
  const bool saturates = call.integer("saturate") != 0;
  // The fractions, in [0.5, 1), from which a number goes up to the next power.
  const float upFrom = mode == "up" ? std::nextafter(0.5F, 1.0F) : mode == "nearest" ? 0.75F : 1.0F;
  const auto round = [&](float x) {
    constexpr float least = 0x1p-127F, most = 0x1p127F;
    if (std::isnan(x) || (!saturates && (x < least || x > most)))
      return std::numeric_limits<float>::quiet_NaN();
    int exponent = 0;
    const float fraction = std::frexp(std::clamp(x, least, most), &exponent);
    return std::ldexp(fraction >= upFrom ? 1.0F : 0.5F, exponent);
  };
  const auto compute = [&](Block<float>& block) {
    const float* x = block.operand(0);
    // Negative numbers are undefined, and runtimes round subnormal ones in ways of their own.
    const auto isDefined = [](float e) {
      return std::isnan(e) || (!std::signbit(e) && std::fpclassify(e) != FP_SUBNORMAL);
    };
    return std::all_of(x, x + block.size, isDefined) && block.map(round);
  };
  return produceBroadcast<float>(call, ElementType::Float8E8M0, 1, compute, Fallible::Yes);
}

/// Only integers have digits that every runtime agrees on.
bool castToStrings(Evaluation& call) {
  if (!isInteger(call.type()) || !call.canAfford(ElementType::String, call.dims())) return false;
  std::vector<std::string> strings;
  for (int64_t number : call.elements(0))
    strings.push_back(call.type() == ElementType::UInt64 ? std::to_string(static_cast<uint64_t>(number))
                                                         : std::to_string(number));
  return call.give(Tensor(call.dims(), std::move(strings)));
}

/// Takes only strings that are a plain number from end to end, within the range of `Number` and of `type`.
template <class Number>
bool parseStrings(Evaluation& call, ElementType type) {
  return call.produceChecked(type, call.dims(), [&](std::byte* lane) {
    for (const std::string& text : call.input(0).strings()) {
      Number number = 0, stored = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc() || end != text.data() + text.size() || !storeNumbers(type, &number, 1, lane))
        return false;
      loadNumbers(type, lane, 1, &stored);
      if (isInteger(type) && (stored != number || (number < 0 && !isSignedInteger(type)))) return false;
      lane += laneWidth(type);
    }
    return true;
  });
}

template <class Number>
bool convert(Evaluation& call, ElementType type) {
  return produceBroadcast<Number>(call, type, 1,
                                  [](Block<Number>& block) { return block.map(std::identity()); });
}

bool castTo(Evaluation& call, ElementType to) {
  const ElementType from = call.type();
  // ONNX Runtime refuses `saturate = 0` where it does not apply.
  if (!isKnown(to) || (call.integer("saturate", 1) == 0 && !(isFloat(to) && bitWidth(to) == 8))) return false;
  if (from == to) return call.giveReshaped(call.dims());
  if (to == ElementType::String) return castToStrings(call);
  if (from == ElementType::String) {
    if (isInteger(to)) return parseStrings<int64_t>(call, to);
    return isFloat(to) && bitWidth(to) >= 16 && parseStrings<double>(call, to);
  }
  if (!isFloat(from) && !isFloat(to)) return convert<int64_t>(call, to);
  if (to == ElementType::Float8E8M0) return castToPowerOfTwo(call);
  if (!saturationOf(to))
    return from == ElementType::Double || to == ElementType::Double ? convert<double>(call, to)
                                                                    : convert<float>(call, to);
  const Saturation saturation(call, to);
  const auto compute = [&](Block<float>& block) {
    return block.map(std::identity()) && saturation.apply(block);
  };
  return produceBroadcast<float>(call, to, 1, compute, saturation.fallible());
}

bool foldCast(Evaluation& call) { return castTo(call, call.typeAttribute("to")); }
bool foldCastLike(Evaluation& call) { return castTo(call, call.input(1).elementType()); }

void inferBitCast(Inference& call) {
  call.setTypeFrom("to", ElementType::Undefined);
  inferSameShape(call);
}

bool foldBitCast(Evaluation& call) {
  const ElementType type = call.typeAttribute("to");
  if (!isKnown(type) || bitWidth(type) != bitWidth(call.type())) return false;
  const bool toBool = type == ElementType::Bool;
  const size_t size = call.input(0).elementCount() * laneWidth(type);
  return call.produce(type, call.dims(), toBool, [&](std::byte* lanes) {
    std::memcpy(lanes, call.lanes(0), size);
    return !toBool || std::all_of(lanes, lanes + size, [](std::byte lane) { return lane <= std::byte{1}; });
  });
}

void inferQuantize(Inference& call) {
  call.setTypeFrom("output_dtype", call.has(2) ? call.input(2).elementType : ElementType::UInt8);
  inferSameShape(call);
}

void inferDequantize(Inference& call) {
  call.setTypeFrom("output_dtype", call.input(1).elementType);
  inferSameShape(call);
}

void inferDynamicQuantize(Inference& call) {
  inferSameShape(call);
  call.set(1, Dims());
  call.set(2, Dims());
}

bool isSingle(StaticDims dims) { return dims.size() <= 1 && product(dims) == 1; }

/// The view that spreads a scale or zero point over the data, for each granularity.
std::optional<View> spreadParameter(const Evaluation& call) {
  const StaticDims data = call.dims(), scale = call.input(1).dims();
  const int64_t block = call.integer("block_size");
  // ONNX Runtime takes one scale to be the whole tensor's, and then refuses a block size.
  if (isSingle(scale)) return block == 0 ? std::optional(View::broadcast({}, data)) : std::nullopt;
  const auto axis = call.axis();
  if (!axis || block < 0) return std::nullopt;
  const AroundAxis shape(data, *axis);
  if (block == 0) {
    if (!areEqual(scale, Ints{shape.size})) return std::nullopt;
    return View::broadcast(Ints{shape.size, 1}, Ints{shape.outer, shape.size, shape.inner});
  }
  const int64_t blocks = shape.size / block;
  Ints expected = toInts(data);
  expected[*axis] = blocks;
  if (blocks == 0 || shape.size % block != 0 || !areEqual(scale, expected)) return std::nullopt;
  return View::broadcast(Ints{shape.outer, blocks, 1, shape.inner},
                         Ints{shape.outer, blocks, block, shape.inner});
}

/// The views of the data, the scale and the zero point, which has the type `quantized`.
std::optional<llvm::SmallVector<View, 3>> quantizationViews(const Evaluation& call, ElementType quantized) {
  const Tensor &scale = call.input(1), &zero = call.input(2);
  const auto spread = spreadParameter(call);
  if (!spread || (zero && zero.elementType() != quantized)) return std::nullopt;
  if (zero && !(isSingle(scale.dims()) ? isSingle(zero.dims()) : areEqual(zero.dims(), scale.dims())))
    return std::nullopt;
  llvm::SmallVector<View, 3> views{View::broadcast(call.dims(), call.dims()), *spread};
  if (zero) views.push_back(*spread);
  return views;
}

bool foldDequantize(Evaluation& call) {
  const ElementType scaleType = call.input(1).elementType(),
                    type = call.typeAttribute("output_dtype", scaleType);
  const auto views = quantizationViews(call, call.type());
  // Runtimes disagree on the precision of a product with a scale of another type, or refuse it.
  if (!views || !isKnown(type) || type != scaleType) return false;
  // These types have no zero point but 0.
  const bool refusesOffset = call.has(2) && (isFloat(call.type()) || call.type() == ElementType::Int32);
  const auto compute = [&](Block<float>& block) {
    const float *x = block.operand(0), *scales = block.operand(1),
                *zeros = call.has(2) ? block.operand(2) : nullptr;
    if (refusesOffset && std::any_of(zeros, zeros + block.size, std::identity())) return false;
    for (size_t i = 0; i < block.size; ++i)
      block.result[i] = (zeros ? x[i] - zeros[i] : x[i]) * scales[i];
    return true;
  };
  return produceBlocks<float>(call, type, call.dims(), *views, compute, Fallible{refusesOffset});
}

bool foldQuantize(Evaluation& call) {
  const Tensor &scale = call.input(1), &zero = call.input(2);
  const ElementType type = call.typeAttribute("output_dtype", zero ? zero.elementType() : ElementType::UInt8);
  const auto views = quantizationViews(call, type);
  // Runtimes disagree on how to divide and round in the other types.
  const bool isInFloat = call.type() == ElementType::Float && scale.elementType() == ElementType::Float &&
                         call.integer("precision") == 0;
  if (!views || !isKnown(type) || !isInFloat) return false;

  const bool rounds = isInteger(type);
  const float span = std::ldexp(1.0F, static_cast<int>(bitWidth(type)));
  const float lowest = isSignedInteger(type) ? -span / 2 : 0, highest = lowest + span - 1;
  const Saturation saturation(call, type);
  const auto compute = [&](Block<float>& block) {
    block.zip(std::divides());
    const float* zeros = zero ? block.operand(2) : nullptr;
    for (size_t i = 0; i < block.size; ++i) {
      const float offset = zeros ? zeros[i] : 0;
      if (rounds)
        block.result[i] = std::clamp(std::rint(block.result[i]) + offset, lowest, highest);
      else if (offset != 0)
        return false;
    }
    return saturation.apply(block);
  };
  return produceBlocks<float>(call, type, call.dims(), *views, compute, Fallible::Yes);
}

void mapQuantization(AxisMapper& mapper) {
  if (mapper.rank(1) == 0) return mapUnary(mapper);
  const Labels data = mapper.label(0);
  const bool isBlocked = mapper.integer("block_size") != 0;
  if (isBlocked || mapper.dim(1, 0) != 1) {
    const std::optional<int64_t> axis = mapper.axis(data.size());
    if (!axis) return;
    Labels scales = isBlocked ? data : Labels{data[*axis]};
    if (isBlocked) mapper.setRole({data[*axis], scales[*axis] = mapper.newLabel()}, Role::Fixed);
    for (const size_t position : {1, 2})
      mapper.label(position, scales, isBlocked ? 0 : 1);
  }
  mapper.setResults(data);
}

void mapDynamicQuantize(AxisMapper& mapper) {
  mapMixed(mapper);
  for (const size_t position : {1, 2})
    mapper.setResult(position, {});
}

/// The first input's shape, with `size` along the node's axis.
void setResizedAxis(Inference& call, Dim size) {
  const std::optional<Dims> shape = call.shape(0, 1);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (axis) call.set(0, concatenated({shape->first(*axis), {&size, 1}, shape->subspan(*axis + 1)}));
}

/// The number of words that codes in groups of a radix take is left unknown.
void inferPack(Inference& call) {
  call.setTypeFrom("output_type", ElementType::UInt8);
  const int64_t wordBits = bitWidth(call.outputType());
  const Dim codes = call.dim(0, call.integer("axis"));
  setResizedAxis(call, call.attribute("bits") && wordBits > 0
                           ? ceilDiv(codes * call.integer("bits"), wordBits)
                           : Dim::unknown());
}

void inferUnpack(Inference& call) { setResizedAxis(call, elementAt(call.input(1), {})); }

void inferDequantizePacked(Inference& call) {
  call.setTypeFrom("output_dtype", ElementType::Float);
  if (const auto shape = call.node().intsAttribute("shape"))
    call.set(0, DimVector(shape->begin(), shape->end()));
}

} // namespace

Records conversionsRecords() {
  static constexpr Record records[] = {
      {Op::BitCast, {}, inferBitCast, foldBitCast, mapUnary},
      {Op::Cast, {Unary}, inferCast, foldCast, mapUnary},
      {Op::CastLike, {Unary}, inferCast, foldCastLike, mapUnary},
      {Op::DequantizeLinear, {}, inferDequantize, foldDequantize, mapQuantization},
      {Op::DequantizePacked, {}, inferDequantizePacked},
      {Op::DynamicQuantizeLinear, {}, inferDynamicQuantize, nullptr, mapDynamicQuantize},
      {Op::Pack, {}, inferPack},
      {Op::QuantizeLinear, {}, inferQuantize, foldQuantize, mapQuantization},
      {Op::Unpack, {}, inferUnpack},
  };
  return records;
}

} // namespace graft::ops
