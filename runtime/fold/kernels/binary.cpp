// Elementwise operators whose operands broadcast against each other.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"

#include <cmath>

namespace graft::fold {
namespace {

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

bool arithmetic(Call& call) {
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

bool variadic(Call& call) {
  const auto isLikeFirst = [&](const Tensor& input) { return areEqual(input.dims(), call.dims()); };
  return (call.version() >= 8 || std::all_of(call.inputs().begin(), call.inputs().end(), isLikeFirst)) &&
         arithmetic(call);
}

bool parametricRelu(Call& call) {
  // Before opset 7 the slope ran along the channels.
  return call.version() >= 7 && broadcastsTo(call.input(1).dims(), call.dims()) && arithmetic(call);
}

/// For an integer operator that is not defined for all operands.
bool zipPartial(Call& call, FunctionRef<std::optional<int64_t>(int64_t, int64_t)> function) {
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

bool divide(Call& call) {
  const bool isQuotient = call.op() == Op::Div, truncates = call.intAttribute("fmod") == 1;
  if (!isQuotient && !truncates && call.intAttribute("fmod") != 0) return false;
  if (isFloat(call.type())) return (isQuotient || truncates) && arithmetic(call);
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

bool bitShift(Call& call) {
  const std::string_view direction = call.stringAttribute("direction");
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
bool power(Call& call) {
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
bool zipStrings(Call& call, ElementType type, Function function) {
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

bool equalStrings(Call& call) {
  return zipStrings<bool>(call, ElementType::Bool, [](const auto& a, const auto& b, bool* equal) {
    for (size_t i = 0; i < a.size(); ++i)
      equal[i] = *a[i] == *b[i];
    return true;
  });
}

bool concatStrings(Call& call) {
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
bool compareBy(Call& call, Key key) {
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

bool compare(Call& call) {
  if (call.type() == ElementType::String) return equalStrings(call);
  if (isFloat(call.type())) return compareBy<double>(call, [](double x) { return x; });
  return compareBy<int64_t>(call, [flip = orderFlip(call.type())](int64_t x) { return x ^ flip; });
}

} // namespace

Kernel binaryKernel(Op op) {
  switch (op) {
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor: return arithmetic;
  case Op::Sum:
  case Op::Mean:
  case Op::Max:
  case Op::Min: return variadic;
  case Op::Div:
  case Op::Mod: return divide;
  case Op::Pow: return power;
  case Op::PRelu: return parametricRelu;
  case Op::BitShift: return bitShift;
  case Op::Equal:
  case Op::Less:
  case Op::LessOrEqual:
  case Op::Greater:
  case Op::GreaterOrEqual: return compare;
  case Op::StringConcat: return concatStrings;
  default: return nullptr;
  }
}

} // namespace graft::fold
