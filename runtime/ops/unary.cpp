// Functions of one element. Floats of every width are computed in double and rounded once, which for the
// exact operations gives what the narrower arithmetic would.
#include "runtime/fold/blocks.h"
#include "runtime/ops/family.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <numbers>

namespace graft::ops {
namespace {

Dim applyToInteger(Op op, Dim x) {
  switch (op) {
  case Op::Abs: return maxOf(x, -x);
  case Op::Neg: return -x;
  case Op::Not: return 1 - x;
  case Op::Relu: return maxOf(x, 0);
  case Op::Sign: return minOf(maxOf(x, -1), 1);
  default: return Dim::unknown();
  }
}

Dim applyToReal(Op op, ElementType type, Dim element) {
  const std::optional<double> x = realOf(element);
  if (!x) return Dim::unknown();
  switch (op) {
  case Op::Ceil: return roundedTo(type, std::ceil(*x));
  case Op::Floor: return roundedTo(type, std::floor(*x));
  case Op::Neg: return roundedTo(type, -*x);
  case Op::Sqrt: return roundedTo(type, std::sqrt(*x));
  default: return Dim::unknown();
  }
}

void inferUnary(Inference& call) {
  const Facts& x = call.input(0);
  const Op op = call.op();
  DimVector elements;
  for (const Dim element : x.elements)
    elements.push_back(isFloat(x.elementType) ? applyToReal(op, x.elementType, element)
                                              : fitted(applyToInteger(op, element), x.elementType));
  call.set(0, x.shape(), elements);
}

void inferClip(Inference& call) {
  const Facts& x = call.input(0);
  DimVector elements = copyOf(x.contents().value_or(Dims()));
  for (Dim& element : elements) {
    if (call.has(1)) element = maxOf(element, call.scalar(1));
    if (call.has(2)) element = minOf(element, call.scalar(2));
  }
  call.set(0, x.shape(), elements);
}

/// A function's two attributes, if it has any.
struct Coefficients {
  double a = 0, b = 0;
};

using RealFunction = double (*)(double x, Coefficients);

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

bool foldReals(Evaluation& call, RealFunction function, const char* first = nullptr,
               const char* second = nullptr) {
  const Coefficients coefficients{first ? call.real(first) : 0, second ? call.real(second) : 0};
  return isFloat(call.type()) && produceBroadcast<double>(call, call.type(), 1, [&](Block<double>& block) {
           return block.map([=](double x) { return function(x, coefficients); });
         });
}

template <double (*function)(double)>
bool plain(Evaluation& call) {
  return foldReals(call, [](double x, Coefficients) { return function(x); });
}

double reciprocal(double x) { return 1 / x; }
double softsign(double x) { return x / (1 + std::abs(x)); }
double mish(double x) { return x * std::tanh(softplus(x)); }
double hardSwish(double x) { return x * std::clamp(x * (1.0F / 6) + 0.5, 0.0, 1.0); }
double exactGelu(double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); }
double tanhGelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}
/// Unlike nearbyint(), it does not depend on the host's rounding mode.
double roundToEven(double x) { return std::isinf(x) ? x : std::copysign(x - std::remainder(x, 1.0), x); }

double leakyRelu(double x, Coefficients c) { return x < 0 ? c.a * x : x; }
double thresholdedRelu(double x, Coefficients c) { return x > c.a ? x : 0; }
double elu(double x, Coefficients c) { return x < 0 ? c.a * std::expm1(x) : x; }
double selu(double x, Coefficients c) { return c.b * elu(x, c); }
double celu(double x, Coefficients c) { return std::max(x, 0.0) + std::min(c.a * std::expm1(x / c.a), 0.0); }
double hardSigmoid(double x, Coefficients c) { return std::clamp(c.a * x + c.b, 0.0, 1.0); }
double swish(double x, Coefficients c) { return x * sigmoid(c.a * x); }
double shrink(double x, Coefficients c) { return x < -c.a ? x + c.b : x > c.a ? x - c.b : 0; }

bool foldGelu(Evaluation& call) {
  const std::string_view approximation = call.text("approximate");
  if (approximation == "none") return plain<exactGelu>(call);
  // In double it shows whether a runtime has rounded the coefficients to float.
  return approximation == "tanh" && call.type() != ElementType::Double && plain<tanhGelu>(call);
}

int64_t negated(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }

bool foldIntegers(Evaluation& call) {
  const Op op = call.op();
  const bool isSigned = isSignedInteger(call.type());
  return produceBroadcast<int64_t>(call, call.type(), 1, [&](Block<int64_t>& block) {
    switch (op) {
    case Op::Neg: return block.map(negated);
    case Op::Abs: return block.map([=](int64_t x) { return isSigned && x < 0 ? negated(x) : x; });
    case Op::Sign: return block.map([=](int64_t x) { return isSigned && x < 0 ? -1 : x != 0 ? 1 : 0; });
    case Op::Relu: return block.map([](int64_t x) { return std::max<int64_t>(x, 0); });
    case Op::BitwiseNot: return block.map([](int64_t x) { return ~x; });
    default: return block.map([](int64_t x) { return x == 0; });
    }
  });
}

bool foldBySign(Evaluation& call) {
  if (!isFloat(call.type())) return foldIntegers(call);
  const Op op = call.op();
  return produceBroadcast<double>(call, call.type(), 1, [&](Block<double>& block) {
    switch (op) {
    case Op::Neg: return block.map([](double x) { return -x; });
    case Op::Abs: return block.map([](double x) { return std::abs(x); });

    default: return block.map([](double x) { return std::max(x, 0.0); });
    }
  });
}

bool foldSign(Evaluation& call) {
  if (!isFloat(call.type())) return foldIntegers(call);
  const auto compute = [](Block<double>& block) {
    block.map([](double x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x; });
    // The sign of NaN is NaN for some runtimes and types, and zero for others.
    return std::none_of(block.result, block.result + block.size, [](double x) { return std::isnan(x); });
  };
  return produceBroadcast<double>(call, call.type(), 1, compute, Fallible::Yes);
}

bool classify(Evaluation& call) {
  const bool wantsNaN = call.op() == Op::IsNaN;
  const bool positive = call.integer("detect_positive") != 0, negative = call.integer("detect_negative") != 0;
  return produceBroadcast<double>(call, ElementType::Bool, 1, [&](Block<double>& block) {
    return block.map(
        [=](double x) { return wantsNaN ? std::isnan(x) : std::isinf(x) && (x > 0 ? positive : negative); });
  });
}

bool clipIntegers(Evaluation& call) {
  // Flipping the top bit orders a uint64 as an int64.
  const int64_t flip = call.type() == ElementType::UInt64 ? INT64_MIN : 0;
  const int64_t low = call.input(1) ? call.scalar<int64_t>(1) ^ flip : INT64_MIN;
  const int64_t high = call.input(2) ? call.scalar<int64_t>(2) ^ flip : INT64_MAX;
  return produceBroadcast<int64_t>(call, call.type(), 1, [&](Block<int64_t>& block) {
    return block.map([=](int64_t x) { return std::min(std::max(x ^ flip, low), high) ^ flip; });
  });
}

bool foldClip(Evaluation& call) {
  if (!isFloat(call.type())) return clipIntegers(call);
  const auto bound = [&](size_t position, std::string_view name, double absent) -> double {
    if (call.attribute(name)) return call.real(name);
    return call.input(position) ? call.scalar<double>(position) : absent;
  };
  // A bound that is left out is the largest finite number. For a narrow type, that depends on whether the
  // runtime widens it.
  const bool isNarrow = bitWidth(call.type()) < 32;
  const double largest = call.type() == ElementType::Double ? DBL_MAX : FLT_MAX;
  const double low = bound(1, "min", -largest), high = bound(2, "max", largest);
  if (std::isnan(low) || std::isnan(high) || (low > high && call.version() < 11)) return false;
  const auto compute = [&](Block<double>& block) {
    block.map([=](double x) { return std::min(std::max(x, low), high); });
    return !isNarrow || std::none_of(block.result, block.result + block.size,
                                     [](double x) { return std::abs(x) == FLT_MAX; });
  };
  return produceBroadcast<double>(call, call.type(), 1, compute, Fallible{isNarrow});
}

template <RealFunction function>
bool withAlpha(Evaluation& call) {
  return foldReals(call, function, "alpha");
}

bool foldSelu(Evaluation& call) { return foldReals(call, selu, "alpha", "gamma"); }
bool foldHardSigmoid(Evaluation& call) { return foldReals(call, hardSigmoid, "alpha", "beta"); }
bool foldShrink(Evaluation& call) { return foldReals(call, shrink, "lambd", "bias"); }

void inferDropout(Inference& call) {
  inferSameShape(call);
  call.set(1, call.shape(0));
}

bool foldDropout(Evaluation& call) {
  const double ratio = call.input(1) ? call.scalar<double>(1) : 0.5;
  const bool isTraining =
      call.version() < 7 ? call.integer("is_test") == 0 : call.input(2) && call.scalar<int64_t>(2) != 0;
  if (isTraining || !(ratio >= 0 && ratio < 1) || !foldIdentity(call)) return false;
  if (call.outputCount() == 1) return true;
  // Only from opset 12 on is the mask defined outside training.
  return call.version() >= 12 && call.produce(ElementType::Bool, call.dims(), [&](std::byte* mask) {
    std::memset(mask, 1, call.input(0).elementCount());
  });
}

void mapDropout(AxisMapper& mapper) { mapper.gives("training_mode") ? mapMixed(mapper) : mapUnary(mapper); }

void inferIdentity(Inference& call) { call.setFacts(0, call.input(0)); }

} // namespace

Records unaryRecords() {
  static constexpr Record records[] = {
      {Op::Abs, {Unary}, inferUnary, foldBySign, mapUnary},
      {Op::Acos, {Unary}, inferUnary, plain<::acos>, mapUnary},
      {Op::Acosh, {Unary}, inferUnary, plain<::acosh>, mapUnary},
      {Op::Asin, {Unary}, inferUnary, plain<::asin>, mapUnary},
      {Op::Asinh, {Unary, Monotonic}, inferUnary, plain<::asinh>, mapUnary},
      {Op::Atan, {Unary, Monotonic}, inferUnary, plain<::atan>, mapUnary},
      {Op::Atanh, {Unary}, inferUnary, plain<::atanh>, mapUnary},
      {Op::BitwiseNot, {Unary}, inferUnary, foldIntegers, mapUnary},
      {Op::Ceil, {Unary, Monotonic, Discontinuous}, inferUnary, plain<::ceil>, mapUnary},
      {Op::Celu, {Unary}, inferUnary, withAlpha<celu>, mapUnary},
      {Op::Clip, {Unary, Monotonic}, inferClip, foldClip, mapUnary},
      {Op::Cos, {Unary}, inferUnary, plain<::cos>, mapUnary},
      {Op::Cosh, {Unary}, inferUnary, plain<::cosh>, mapUnary},
      {Op::Dropout, {}, inferDropout, foldDropout, mapDropout},
      {Op::Elu, {Unary}, inferUnary, withAlpha<elu>, mapUnary},
      {Op::Erf, {Unary, Monotonic}, inferUnary, plain<::erf>, mapUnary},
      {Op::Exp, {Unary, Monotonic}, inferUnary, plain<::exp>, mapUnary},
      {Op::Expm1, {Unary, Monotonic}, inferUnary, plain<::expm1>, mapUnary},
      {Op::Floor, {Unary, Monotonic, Discontinuous}, inferUnary, plain<::floor>, mapUnary},
      {Op::Gelu, {Unary}, inferUnary, foldGelu, mapUnary},
      {Op::HardSigmoid, {Unary}, inferUnary, foldHardSigmoid, mapUnary},
      {Op::HardSwish, {Unary}, inferUnary, plain<hardSwish>, mapUnary},
      {Op::Identity, {Unary, Movement, Monotonic}, inferIdentity, foldIdentity, mapUnary},
      {Op::IsInf, {Unary}, inferUnary, classify, mapUnary},
      {Op::IsNaN, {Unary}, inferUnary, classify, mapUnary},
      {Op::LeakyRelu, {Unary}, inferUnary, withAlpha<leakyRelu>, mapUnary},
      {Op::Log, {Unary}, inferUnary, plain<::log>, mapUnary},
      {Op::Log1p, {Unary}, inferUnary, plain<::log1p>, mapUnary},
      {Op::Mish, {Unary}, inferUnary, plain<mish>, mapUnary},
      {Op::Neg, {Unary}, inferUnary, foldBySign, mapUnary},
      {Op::Not, {Unary}, inferUnary, foldIntegers, mapUnary},
      {Op::Reciprocal, {Unary}, inferUnary, plain<reciprocal>, mapUnary},
      {Op::RegexFullMatch, {}, inferSameShape, nullptr, mapUnary},
      {Op::Relu, {Unary, Monotonic}, inferUnary, foldBySign, mapUnary},
      {Op::Round, {Unary, Monotonic, Discontinuous}, inferUnary, plain<roundToEven>, mapUnary},
      {Op::Selu, {Unary}, inferUnary, foldSelu, mapUnary},
      {Op::Shrink, {Unary}, inferUnary, foldShrink, mapUnary},
      {Op::Sigmoid, {Unary, Monotonic}, inferUnary, plain<sigmoid>, mapUnary},
      {Op::Sign, {Unary, Monotonic}, inferUnary, foldSign, mapUnary},
      {Op::Sin, {Unary}, inferUnary, plain<::sin>, mapUnary},
      {Op::Sinh, {Unary, Monotonic}, inferUnary, plain<::sinh>, mapUnary},
      {Op::Softplus, {Unary, Monotonic}, inferUnary, plain<softplus>, mapUnary},
      {Op::Softsign, {Unary, Monotonic}, inferUnary, plain<softsign>, mapUnary},
      {Op::Sqrt, {Unary}, inferUnary, plain<::sqrt>, mapUnary},
      {Op::Swish, {Unary}, inferUnary, withAlpha<swish>, mapUnary},
      {Op::Tan, {Unary}, inferUnary, plain<::tan>, mapUnary},
      {Op::Tanh, {Unary, Monotonic}, inferUnary, plain<::tanh>, mapUnary},
      {Op::ThresholdedRelu, {Unary}, inferUnary, withAlpha<thresholdedRelu>, mapUnary},
  };
  return records;
}

} // namespace graft::ops
