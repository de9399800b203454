// Functions of one element. Floats of every width are computed in double and rounded once, which for the
// exact operations gives what the narrower arithmetic would.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"

#include <cfloat>
#include <cmath>
#include <numbers>

namespace graft::fold {
namespace {

/// A function's two attributes, if it has any.
struct Coefficients {
  double a = 0, b = 0;
};

using RealFunction = double (*)(double x, Coefficients);

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

bool mapReals(Call& call, RealFunction function, const char* first = nullptr, const char* second = nullptr) {
  const Coefficients coefficients{first ? call.floatAttribute(first) : 0,
                                  second ? call.floatAttribute(second) : 0};
  return isFloat(call.type()) && produceBroadcast<double>(call, call.type(), 1, [&](Block<double>& block) {
           return block.map([=](double x) { return function(x, coefficients); });
         });
}

template <double (*function)(double)>
bool plain(Call& call) {
  return mapReals(call, [](double x, Coefficients) { return function(x); });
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

bool gelu(Call& call) {
  const std::string_view approximation = call.stringAttribute("approximate");
  if (approximation == "none") return plain<exactGelu>(call);
  // In double it shows whether a runtime has rounded the coefficients to float.
  return approximation == "tanh" && call.type() != ElementType::Double && plain<tanhGelu>(call);
}

int64_t negated(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }

bool mapIntegers(Call& call) {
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

bool mapBySign(Call& call) {
  if (!isFloat(call.type())) return mapIntegers(call);
  const Op op = call.op();
  return produceBroadcast<double>(call, call.type(), 1, [&](Block<double>& block) {
    switch (op) {
    case Op::Neg: return block.map([](double x) { return -x; });
    case Op::Abs: return block.map([](double x) { return std::abs(x); });

    default: return block.map([](double x) { return std::max(x, 0.0); });
    }
  });
}

bool sign(Call& call) {
  if (!isFloat(call.type())) return mapIntegers(call);
  const auto compute = [](Block<double>& block) {
    block.map([](double x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x; });
    // The sign of NaN is NaN for some runtimes and types, and zero for others.
    return std::none_of(block.result, block.result + block.size, [](double x) { return std::isnan(x); });
  };
  return produceBroadcast<double>(call, call.type(), 1, compute, Fallible::Yes);
}

bool classify(Call& call) {
  const bool wantsNaN = call.op() == Op::IsNaN;
  const bool positive = call.intAttribute("detect_positive") != 0,
             negative = call.intAttribute("detect_negative") != 0;
  return produceBroadcast<double>(call, ElementType::Bool, 1, [&](Block<double>& block) {
    return block.map(
        [=](double x) { return wantsNaN ? std::isnan(x) : std::isinf(x) && (x > 0 ? positive : negative); });
  });
}

bool clipIntegers(Call& call) {
  // Flipping the top bit orders a uint64 as an int64.
  const int64_t flip = call.type() == ElementType::UInt64 ? INT64_MIN : 0;
  const int64_t low = call.input(1) ? call.scalar<int64_t>(1) ^ flip : INT64_MIN;
  const int64_t high = call.input(2) ? call.scalar<int64_t>(2) ^ flip : INT64_MAX;
  return produceBroadcast<int64_t>(call, call.type(), 1, [&](Block<int64_t>& block) {
    return block.map([=](int64_t x) { return std::min(std::max(x ^ flip, low), high) ^ flip; });
  });
}

bool clip(Call& call) {
  if (!isFloat(call.type())) return clipIntegers(call);
  const auto bound = [&](size_t position, std::string_view name, double absent) -> double {
    if (call.attribute(name)) return call.floatAttribute(name);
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

} // namespace

Kernel unaryKernel(Op op) {
  switch (op) {
  case Op::Neg:
  case Op::Abs:
  case Op::Relu: return mapBySign;
  case Op::Sign: return sign;
  case Op::Not:
  case Op::BitwiseNot: return mapIntegers;
  case Op::IsNaN:
  case Op::IsInf: return classify;
  case Op::Clip: return clip;
  case Op::Floor: return plain<::floor>;
  case Op::Ceil: return plain<::ceil>;
  case Op::Round: return plain<roundToEven>;
  case Op::Reciprocal: return plain<reciprocal>;
  case Op::Sqrt: return plain<::sqrt>;
  case Op::Exp: return plain<::exp>;
  case Op::Expm1: return plain<::expm1>;
  case Op::Log: return plain<::log>;
  case Op::Log1p: return plain<::log1p>;
  case Op::Erf: return plain<::erf>;
  case Op::Sin: return plain<::sin>;
  case Op::Cos: return plain<::cos>;
  case Op::Tan: return plain<::tan>;
  case Op::Asin: return plain<::asin>;
  case Op::Acos: return plain<::acos>;
  case Op::Atan: return plain<::atan>;
  case Op::Sinh: return plain<::sinh>;
  case Op::Cosh: return plain<::cosh>;
  case Op::Tanh: return plain<::tanh>;
  case Op::Asinh: return plain<::asinh>;
  case Op::Acosh: return plain<::acosh>;
  case Op::Atanh: return plain<::atanh>;
  case Op::Sigmoid: return plain<sigmoid>;
  case Op::Softplus: return plain<softplus>;
  case Op::Softsign: return plain<softsign>;
  case Op::Mish: return plain<mish>;
  case Op::HardSwish: return plain<hardSwish>;
  case Op::Gelu: return gelu;
  case Op::LeakyRelu: return [](Call& call) { return mapReals(call, leakyRelu, "alpha"); };
  case Op::ThresholdedRelu: return [](Call& call) { return mapReals(call, thresholdedRelu, "alpha"); };
  case Op::Elu: return [](Call& call) { return mapReals(call, elu, "alpha"); };
  case Op::Celu: return [](Call& call) { return mapReals(call, celu, "alpha"); };
  case Op::Swish: return [](Call& call) { return mapReals(call, swish, "alpha"); };
  case Op::Selu: return [](Call& call) { return mapReals(call, selu, "alpha", "gamma"); };
  case Op::HardSigmoid: return [](Call& call) { return mapReals(call, hardSigmoid, "alpha", "beta"); };
  case Op::Shrink: return [](Call& call) { return mapReals(call, shrink, "lambd", "bias"); };
  default: return nullptr;
  }
}

} // namespace graft::fold
