// Elementwise operators whose operands broadcast against each other.
#include "runtime/fold/blocks.h"
#include "runtime/fold/parallel.h"
#include "runtime/ops/family.h"

#include <cmath>
#include <cstring>

namespace graft::ops {
namespace {

Dim power(Dim base, Dim exponent) {
  constexpr int64_t maxExponent = 8, maxExactInDouble = int64_t{1} << 53;
  if (!exponent.isStatic() || exponent.value() < 0 || exponent.value() > maxExponent) return Dim::unknown();
  const Dim result = productOf(DimVector(exponent.value(), base));
  const bool isRounded = result.lowerBound() > maxExactInDouble || result.upperBound() < -maxExactInDouble;
  return isRounded ? Dim::unknown() : result;
}

Dim combineIntegers(Inference& call, Dim a, Dim b) {
  switch (call.op()) {
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return truncDiv(a, b);
  case Op::Mod: return call.integer("fmod") ? a - truncDiv(a, b) * b : floorMod(a, b);
  case Op::Pow: return call.input(1).contents() ? power(a, b) : Dim::unknown();
  case Op::Min: return minOf(a, b);
  case Op::Max: return maxOf(a, b);
  case Op::And: return a == 0 || b == 0 ? 0 : minOf(a, b);
  case Op::Or: return a == 1 || b == 1 ? 1 : maxOf(a, b);
  case Op::Xor: return maxOf(a - b, b - a);
  case Op::Equal: return elementOf(proveEqual(a, b));
  case Op::Less: return elementOf(proveLess(a, b));
  case Op::LessOrEqual: return elementOf(proveLessEqual(a, b));
  case Op::Greater: return elementOf(proveLess(b, a));
  case Op::GreaterOrEqual: return elementOf(proveLessEqual(b, a));
  default: return Dim::unknown();
  }
}

Dim combineReals(Op op, ElementType type, std::optional<double> a, std::optional<double> b) {
  if (!a || !b) return Dim::unknown();
  switch (op) {
  case Op::Add: return roundedTo(type, *a + *b);
  case Op::Sub: return roundedTo(type, *a - *b);
  case Op::Mul: return roundedTo(type, *a * *b);
  case Op::Div: return roundedTo(type, *a / *b);
  default: return Dim::unknown();
  }
}

Dim broadcastElement(Inference& call, Index index) {
  Dim result = elementAt(call.input(0), index);
  if (call.node().is(Op::Where)) {
    const Dim ifTrue = elementAt(call.input(1), index), ifFalse = elementAt(call.input(2), index);
    if (result.isStatic()) return result != 0 ? ifTrue : ifFalse;
    return ifTrue == ifFalse ? ifTrue : Dim::unknown();
  }
  const ElementType type = call.input(0).elementType;
  if (call.inputCount() < 2) return result;
  for (size_t i = 1; i < call.inputCount(); ++i) {
    const Dim operand = elementAt(call.input(i), index);
    result = isFloat(type) ? combineReals(call.op(), type, realOf(result), realOf(operand))
                           : fitted(combineIntegers(call, result, operand), call.outputType());
  }
  return result;
}

void inferBroadcast(Inference& call) {
  DimVector shape;
  bool hasElements = false;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const Facts& operand = call.input(i);
    if (!operand.hasRank) return;
    call.broadcast(shape, operand.dims);
    hasElements |= !operand.elements.empty();
  }
  const auto element = [&](Index index) { return broadcastElement(call, index); };
  call.set(0, shape, hasElements ? generate(shape, element) : DimVector());
}

/// Integers below this are exact in a double.
constexpr double exactInDouble = 0x1p53;

template <class Number>
bool computeFloats(Op op, Block<Number>& block) {
  switch (op) {
  case Op::Sub: return block.zip(std::minus());
  case Op::Mul: return block.zip(std::multiplies());
  case Op::Div: return block.zip(std::divides());
  case Op::Mod: return block.zip([](Number a, Number b) { return std::fmod(a, b); });
  case Op::PRelu: return block.zip([](Number x, Number slope) { return x < 0 ? x * slope : x; });
  case Op::Max: return block.accumulate([](Number a, Number b) { return b > a || std::isnan(b) ? b : a; });
  case Op::Min: return block.accumulate([](Number a, Number b) { return b < a || std::isnan(b) ? b : a; });
  default:
    block.accumulate(std::plus());
    for (size_t i = 0; op == Op::Mean && i < block.size; ++i)
      block.result[i] /= static_cast<Number>(block.operandCount());
    return true;
  }
}

/// Unsigned arithmetic wraps, and the low bits are the same for signed numbers.
bool computeIntegers(Op op, int64_t flip, Block<int64_t>& block) {
  switch (op) {
  case Op::Add: return block.zip(std::plus<uint64_t>());
  case Op::Sub: return block.zip(std::minus<uint64_t>());
  case Op::Mul: return block.zip(std::multiplies<uint64_t>());
  case Op::PRelu:
    return block.zip([=](int64_t x, uint64_t slope) { return x < 0 && flip == 0 ? x * slope : x; });
  case Op::Max:
    return block.accumulate([=](int64_t a, int64_t b) { return (b ^ flip) > (a ^ flip) ? b : a; });
  case Op::Min:
    return block.accumulate([=](int64_t a, int64_t b) { return (b ^ flip) < (a ^ flip) ? b : a; });
  case Op::And:
  case Op::BitwiseAnd: return block.zip(std::bit_and());
  case Op::Or:
  case Op::BitwiseOr: return block.zip(std::bit_or());
  default: return block.zip(std::bit_xor());
  }
}

/// What to xor with an element of `type` so that it orders as an int64.
int64_t orderFlip(ElementType type) { return type == ElementType::UInt64 ? INT64_MIN : 0; }

bool foldArithmetic(Evaluation& call) {
  const Op op = call.op();
  const ElementType type = call.type();
  const size_t count = call.inputs().size();
  if (type == ElementType::Double)
    return produceBroadcast<double>(call, type, count, [=](auto& block) { return computeFloats(op, block); });
  if (isFloat(type))
    return produceBroadcast<float>(call, type, count, [=](auto& block) { return computeFloats(op, block); });
  return produceBroadcast<int64_t>(call, type, count,
                                   [=](auto& block) { return computeIntegers(op, orderFlip(type), block); });
}

bool foldVariadic(Evaluation& call) {
  const auto isLikeFirst = [&](const Tensor& input) { return areEqual(input.dims(), call.dims()); };
  return (call.version() >= 8 || std::all_of(call.inputs().begin(), call.inputs().end(), isLikeFirst)) &&
         foldArithmetic(call);
}

bool foldPRelu(Evaluation& call) {
  // Before opset 7 the slope ran along the channels.
  return call.version() >= 7 && broadcastsTo(call.input(1).dims(), call.dims()) && foldArithmetic(call);
}

/// For an integer operator that is not defined for all operands.
bool zipPartial(Evaluation& call, FunctionRef<std::optional<int64_t>(int64_t, int64_t)> function) {
  const auto compute = [&](Block<int64_t>& block) {
    const int64_t *a = block.operand(0), *b = block.operand(1);
    for (size_t i = 0; i < block.size; ++i) {
      const auto result = function(a[i], b[i]);
      if (!result) return false;
      block.result[i] = *result;
    }
    return true;
  };
  return produceBroadcast<int64_t>(call, call.type(), 2, compute, Fallible::Yes);
}

bool foldDivision(Evaluation& call) {
  const bool isQuotient = call.op() == Op::Div, truncates = call.integer("fmod") == 1;
  if (!isQuotient && !truncates && call.integer("fmod") != 0) return false;
  if (isFloat(call.type())) return (isQuotient || truncates) && foldArithmetic(call);
  const bool isSigned = isSignedInteger(call.type());
  const int64_t lowest = INT64_MIN >> (64 - bitWidth(call.type()));
  return zipPartial(call, [&](int64_t a, int64_t b) -> std::optional<int64_t> {
    if (b == 0 || (isSigned && a == lowest && b == -1)) return std::nullopt;
    const auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
    // With fmod, ONNX Runtime goes through double.
    const auto isExact = [&](int64_t n) {
      return (isSigned || n >= 0) && std::abs(static_cast<double>(n)) < exactInDouble;
    };
    if (truncates && !(isExact(a) && isExact(b))) return std::nullopt;
    if (!isSigned) return static_cast<int64_t>(isQuotient ? x / y : x % y);
    if (isQuotient) return a / b;
    const int64_t remainder = a % b;
    return !truncates && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
  });
}

bool foldBitShift(Evaluation& call) {
  const std::string_view direction = call.text("direction");
  const bool isLeft = direction == "LEFT";
  const unsigned bits = bitWidth(call.type());
  const bool isSigned = isSignedInteger(call.type());
  return (isLeft || direction == "RIGHT") &&
         zipPartial(call, [=](uint64_t x, uint64_t by) -> std::optional<int64_t> {
           if (by >= bits) return std::nullopt;
           if (isSigned && !isLeft) return static_cast<int64_t>(x) >> by;
           return static_cast<int64_t>(isLeft ? x << by : x >> by);
         });
}

// ONNX Runtime computes integer powers in double too, so they fold only where that is exact.
bool foldPow(Evaluation& call) {
  const bool mustBeExact = isInteger(call.type());
  return produceBroadcast<double>(call, call.type(), 2, [&](Block<double>& block) {
    block.zip(
        [](double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); });
    const auto isExact = [](double x) { return std::abs(x) < exactInDouble; };
    if (!mustBeExact) return true;
    const double* exponents = block.operand(1);
    return std::all_of(block.result, block.result + block.size, isExact) &&
           std::all_of(exponents, exponents + block.size, isExact);
  });
}

/// Produces `function` of each pair of strings.
template <class Lane, class Function>
bool zipStrings(Evaluation& call, ElementType type, Function function) {
  const auto dims = broadcastDims(call, 2);
  return dims && call.produceChecked(type, *dims, [&](std::byte* target) {
    const auto spread = [&](size_t position) {
      std::vector<StringLane> lanes(product(*dims));
      View::broadcast(call.input(position).dims(), *dims)
          .copyAll(call.lanes(position), sizeof(StringLane), reinterpret_cast<std::byte*>(lanes.data()));
      return lanes;
    };
    return function(spread(0), spread(1), reinterpret_cast<Lane*>(target));
  });
}

bool equalStrings(Evaluation& call) {
  return zipStrings<bool>(call, ElementType::Bool, [](const auto& a, const auto& b, bool* equal) {
    for (size_t i = 0; i < a.size(); ++i)
      equal[i] = *a[i] == *b[i];
    return true;
  });
}

bool concatStrings(Evaluation& call) {
  std::vector<std::string> joined;
  return zipStrings<StringLane>(call, ElementType::String,
                                [&](const auto& a, const auto& b, StringLane* lanes) {
                                  int64_t characters = 0;
                                  for (size_t i = 0; i < a.size(); ++i)
                                    characters += std::ssize(*a[i]) + std::ssize(*b[i]);
                                  if (!call.canAfford(ElementType::UInt8, Ints{characters})) return false;
                                  joined.reserve(a.size());
                                  for (size_t i = 0; i < a.size(); ++i)
                                    lanes[i] = &joined.emplace_back(*a[i] + *b[i]);
                                  return true;
                                });
}

template <class Number, class Key>
bool compareBy(Evaluation& call, Key key) {
  const Op op = call.op();
  const bool ifLess = op == Op::Less || op == Op::LessOrEqual,
             ifGreater = op == Op::Greater || op == Op::GreaterOrEqual;
  const bool ifEqual = op != Op::Less && op != Op::Greater;
  return produceBroadcast<Number>(call, ElementType::Bool, 2, [&](Block<Number>& block) {
    return block.zip([=](Number a, Number b) {
      return a == b ? ifEqual : key(a) < key(b) ? ifLess : ifGreater && key(a) > key(b);
    });
  });
}

bool foldComparison(Evaluation& call) {
  if (call.type() == ElementType::String) return equalStrings(call);
  if (isFloat(call.type())) return compareBy<double>(call, [](double x) { return x; });
  return compareBy<int64_t>(call, [flip = orderFlip(call.type())](int64_t x) { return x ^ flip; });
}

void copyWhere(std::span<const std::byte> conditions, const std::byte* source, size_t width,
               std::byte* target) {
  withLane(width, [=](auto lane) {
    constexpr size_t step = sizeof lane;
    for (size_t i = 0; i < conditions.size(); ++i)
      if (std::to_integer<bool>(conditions[i])) std::memcpy(target + i * step, source + i * step, step);
  });
}

bool foldWhere(Evaluation& call) {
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

void mapBroadcast(AxisMapper& mapper) {
  size_t rank = 0;
  for (size_t position = 0; position < mapper.inputCount(); ++position)
    rank = std::max(rank, mapper.rank(position));
  const Labels labels = mapper.newLabels(rank);
  for (size_t position = 0; position < mapper.inputCount(); ++position)
    mapper.broadcast(position, labels);
  mapper.setResults(labels);
  mapper.map.takesAnyLayout = true;
}

void mapPRelu(AxisMapper& mapper) {
  mapUnary(mapper);
  mapper.broadcast(1, mapper.map.inputs[0]->labels);
}

} // namespace

Records broadcastingRecords() {
  static constexpr Record records[] = {
      {Op::Add, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::And, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::BitShift, {Broadcasting}, inferBroadcast, foldBitShift, mapBroadcast},
      {Op::BitwiseAnd,
       {Broadcasting, Commutative, Associative},
       inferBroadcast,
       foldArithmetic,
       mapBroadcast},
      {Op::BitwiseOr, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::BitwiseXor,
       {Broadcasting, Commutative, Associative},
       inferBroadcast,
       foldArithmetic,
       mapBroadcast},
      {Op::Div, {Broadcasting}, inferBroadcast, foldDivision, mapBroadcast},
      {Op::Equal, {Broadcasting, Commutative}, inferBroadcast, foldComparison, mapBroadcast},
      {Op::GeGLU, {}, inferSameShape},
      {Op::Greater, {Broadcasting}, inferBroadcast, foldComparison, mapBroadcast},
      {Op::GreaterOrEqual, {Broadcasting}, inferBroadcast, foldComparison, mapBroadcast},
      {Op::Less, {Broadcasting}, inferBroadcast, foldComparison, mapBroadcast},
      {Op::LessOrEqual, {Broadcasting}, inferBroadcast, foldComparison, mapBroadcast},
      {Op::Max, {Broadcasting, Commutative, Associative}, inferBroadcast, foldVariadic, mapBroadcast},
      {Op::Mean, {Broadcasting, Commutative}, inferBroadcast, foldVariadic, mapBroadcast},
      {Op::Min, {Broadcasting, Commutative, Associative}, inferBroadcast, foldVariadic, mapBroadcast},
      {Op::Mod, {Broadcasting}, inferBroadcast, foldDivision, mapBroadcast},
      {Op::Mul, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::Or, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::Pow, {Broadcasting}, inferBroadcast, foldPow, mapBroadcast},
      {Op::PRelu, {}, inferSameShape, foldPRelu, mapPRelu},
      {Op::StringConcat, {Broadcasting}, inferBroadcast, concatStrings, mapBroadcast},
      {Op::Sub, {Broadcasting}, inferBroadcast, foldArithmetic, mapBroadcast},
      {Op::Sum, {Broadcasting, Commutative, Associative}, inferBroadcast, foldVariadic, mapBroadcast},
      {Op::SwiGLU, {}, inferSameShape},
      {Op::Where, {Broadcasting}, inferBroadcast, foldWhere, mapBroadcast},
      {Op::Xor, {Broadcasting, Commutative, Associative}, inferBroadcast, foldArithmetic, mapBroadcast},
  };
  return records;
}

} // namespace graft::ops
