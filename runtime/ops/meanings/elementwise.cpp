// Operators that compute each element from those at the same index.
#include "runtime/ops/meanings/family.h"

#include <llvm/ADT/StringRef.h>

#include <cmath>

namespace graft::ops::meanings {
namespace {

using Formula = std::function<Term(const Terms& operands)>;

void mapAll(Call& call, const std::vector<Array*>& operands, const Formula& formula) {
  call.require(!operands.empty());
  Terms dims;
  for (Array* operand : operands)
    dims = call.broadcast(dims, operand->dims());
  if (call.schema.inputs[0].arity == OperandSchema::Arity::Variadic && call.schema.sinceVersion < 8)
    for (Array* operand : operands)
      call.require(equal(operand->dims(), dims));
  const Elements spread = [=](const Terms& index) {
    Terms elements;
    for (Array* operand : operands)
      elements.push_back(operand->broadcastAt(index));
    return formula(elements);
  };
  const Elements plain = [=](const Terms& index) { return formula({operands[0]->at(index)}); };
  call.give(dims, operands.size() == 1 ? plain : spread);
  call.results[0]->broadcastElements = spread;
  if (operands.size() == 1)
    call.results[0]->flatElements = [=](Term position) { return formula({operands[0]->atFlat(position)}); };
}

void mapOne(Call& call, const std::function<Term(Term)>& formula) {
  mapAll(call, {&call.input()}, [=](const Terms& x) { return formula(x[0]); });
}

void mapTwo(Call& call, const std::function<Term(Term, Term)>& formula) {
  mapAll(call, {&call.input(0), &call.input(1)}, [=](const Terms& x) { return formula(x[0], x[1]); });
}

template <Term (*formula)(Term)>
void unary(Call& call) {
  mapOne(call, formula);
}

template <Term (*formula)(Term, Term)>
void binary(Call& call) {
  mapTwo(call, formula);
}

template <Term (*formula)(Term, Term)>
void withAlpha(Call& call) {
  mapOne(call, [alpha = call.scalar("alpha")](Term x) { return formula(x, alpha); });
}

template <Term (*formula)(Term)>
void wrappingUnary(Call& call) {
  mapOne(call, [fit = Arithmetic(call.world, call.input().type)](Term x) { return fit(formula(x)); });
}

template <Term (*formula)(Term, Term)>
void wrappingBinary(Call& call) {
  const Arithmetic fit(call.world, call.input().type);
  mapTwo(call, [=](Term a, Term b) { return fit(formula(a, b)); });
}

template <Term (*formula)(Term, Term)>
void variadic(Call& call) {
  mapAll(call, call.variadic(), [](const Terms& x) {
    Term result = x[0];
    for (const Term next : llvm::drop_begin(x))
      result = formula(result, next);
    return result;
  });
}

/// All that a proof knows of it is that equal operands give equal results.
void opaque(Call& call) {
  std::string name = llvm::StringRef(call.schema.name).lower();
  if (call.schema.inputs.size() == 1) return mapOne(call, [=](Term x) { return function(name, {x}); });
  const Term type = static_cast<int>(call.input().type.decided(call.world));
  const Term direction = call.scalarOr("direction", 0);
  const Range range = rangeOf(call.input().type.plainest());
  mapTwo(call, [=](Term a, Term b) { return function(name, {a, b, type, direction}, range, Sort::Integer); });
}

Term half() { return inverse(2); }

Term same(Term x) { return x; }
Term negated(Term x) { return -x; }
Term complement(Term x) { return -x - 1; }
Term ceiling(Term x) { return -floor(-x); }
Term sign(Term x) { return choice(x > 0, 1, choice(x < 0, -1, 0)); }
Term relu(Term x) { return max(x, 0); }
Term sigmoid(Term x) { return function("sigmoid", {x}, {0, 1}); }
Term softplus(Term x) { return log(exp(x) + 1); }
Term softsign(Term x) { return x * inverse(abs(x) + 1); }
Term tanh(Term x) { return function("tanh", {x}); }
Term mish(Term x) { return x * tanh(softplus(x)); }
Term expm1(Term x) { return exp(x) - 1; }
Term log1p(Term x) { return log(x + 1); }
Term clamped(Term x) { return min(max(x, 0), 1); }
Term hardSwish(Term x) { return x * clamped(x * inverse(6) + half()); }
Term isTrue(Term x) { return !equal(x, 0); }
Term negation(Term x) { return indicator(!isTrue(x)); }

Term roundToEven(Term x) {
  const Term up = floor(x + half());
  return x->sort == Sort::Integer ? x : up - indicator(equal(up, x + half()) && equal(remainder(up, 2), 1));
}

Term elu(Term x, Term alpha) { return choice(x < 0, alpha * expm1(x), x); }
Term celu(Term x, Term alpha) { return relu(x) + min(0, alpha * expm1(x * inverse(alpha))); }
Term leakyRelu(Term x, Term alpha) { return choice(x < 0, alpha * x, x); }
Term thresholdedRelu(Term x, Term alpha) { return choice(x > alpha, x, 0); }
Term swish(Term x, Term alpha) { return x * sigmoid(alpha * x); }

Term plus(Term a, Term b) { return a + b; }
Term minus(Term a, Term b) { return a - b; }
Term times(Term a, Term b) { return a * b; }
Term both(Term a, Term b) { return indicator(isTrue(a) && isTrue(b)); }
Term either(Term a, Term b) { return indicator(isTrue(a) || isTrue(b)); }
Term onlyOne(Term a, Term b) { return indicator(!equal(isTrue(a), isTrue(b))); }
Term isEqual(Term a, Term b) { return indicator(equal(a, b)); }
Term isLess(Term a, Term b) { return indicator(a < b); }
Term isGreater(Term a, Term b) { return indicator(a > b); }
Term isAtMost(Term a, Term b) { return indicator(a <= b); }
Term isAtLeast(Term a, Term b) { return indicator(a >= b); }

Term truncatedQuotient(Term a, Term b) {
  return b == 1 ? a : choice(equal(a < 0, b < 0), quotient(a, b), -quotient(-a, b));
}

void requireDivisor(Call& call) {
  const Term isIdle = isEmpty(call.input(0).dims());
  call.requireOfEach(call.input(1), [=](Term divisor) { return isIdle || !equal(divisor, 0); });
}

void divide(Call& call) {
  const Arithmetic fit(call.world, call.input().type);
  if (!fit.isFloat) requireDivisor(call);
  mapTwo(call, [=](Term a, Term b) { return fit.isFloat ? a * inverse(b) : fit(truncatedQuotient(a, b)); });
}

void modulo(Call& call) {
  const bool isFloat = call.input().type.isIn(call.world, floatTypes()), truncates = call.flag("fmod");
  if (isFloat) call.requireInRuntime(truth(truncates));
  if (!isFloat) requireDivisor(call);
  mapTwo(call, [=](Term a, Term b) {
    if (!truncates) return remainder(a, b);
    return a - b * (isFloat ? truncate(a * inverse(b)) : truncatedQuotient(a, b));
  });
}

void power(Call& call) {
  const Arithmetic fit(call.world, call.input().type);
  mapTwo(call, [=](Term base, Term exponent) {
    for (int count = 0; count <= 3; ++count)
      if (exponent == count) return fit(productOf(Terms(count, base)));
    if (!fit.isFloat) return fit(function("integer_pow", {base, exponent}));
    if (exponent == half() || exponent == -half())
      return exponent == half() ? sqrt(base) : inverse(sqrt(base));
    return exponent == -1 ? inverse(base) : function("pow", {base, exponent});
  });
}

void mean(Call& call) {
  mapAll(call, call.variadic(), [](const Terms& x) { return sumOf(x) * inverse(x.size()); });
}

void where(Call& call) {
  mapAll(call, {&call.input(0), &call.input(1), &call.input(2)},
         [](const Terms& x) { return choice(isTrue(x[0]), x[1], x[2]); });
}

void prelu(Call& call) {
  call.require(broadcastsInto(call.input(1).dims(), call.input(0).dims()));
  wrappingBinary<leakyRelu>(call);
}

void clip(Call& call) {
  // The bounds are read at once, so it must be settled whether they are integers.
  call.input().type.isIn(call.world, floatTypes());
  const Term low = call.scalarOr("min", real(-HUGE_VAL)), high = call.scalarOr("max", real(HUGE_VAL));
  if (call.schema.attribute("min")) call.requireInRuntime(low <= high);
  mapOne(call, [=](Term x) { return min(max(x, low), high); });
}

void hardSigmoid(Call& call) {
  const Term alpha = call.scalar("alpha"), beta = call.scalar("beta");
  mapOne(call, [=](Term x) { return clamped(alpha * x + beta); });
}

void selu(Call& call) {
  const Term alpha = call.scalar("alpha"), gamma = call.scalar("gamma");
  mapOne(call, [=](Term x) { return gamma * elu(x, alpha); });
}

void shrink(Call& call) {
  const Arithmetic fit(call.world, call.input().type);
  const Term bias = call.scalar("bias"), limit = call.scalar("lambd");
  mapOne(call, [=](Term x) { return fit(choice(x < -limit, x + bias, choice(x > limit, x - bias, 0))); });
}

void gelu(Call& call) {
  const bool isExact = call.option("approximate", {"none", "tanh"}) == "none";
  mapOne(call, [=](Term x) {
    const Term curve = isExact ? function("erf", {x * inverse(sqrt(2))})
                               : tanh(rootOfTwoOverPi() * (x + real(0.044715) * x * x * x));
    return half() * x * (curve + 1);
  });
}

/// Nothing is taken for granted, so that no proof rests on there being no NaN.
void classify(Call& call) {
  const Terms flags{call.schema.op == Op::IsInf
                        ? Terms{call.scalar("detect_negative"), call.scalar("detect_positive")}
                        : Terms{}};
  const std::string name = llvm::StringRef(call.schema.name).lower();
  mapOne(call, [=](Term x) { return function(name, joined({x}, flags), {0, 1}, Sort::Integer); });
}

} // namespace

Rows elementwiseRows() {
  static constexpr Row rows[] = {
      {Op::Abs, wrappingUnary<abs>},
      {Op::Acos, opaque},
      {Op::Acosh, opaque},
      {Op::Add, wrappingBinary<plus>},
      {Op::And, binary<both>},
      {Op::Asin, opaque},
      {Op::Asinh, opaque},
      {Op::Atan, opaque},
      {Op::Atanh, opaque},
      {Op::BitShift, opaque},
      {Op::BitwiseAnd, opaque},
      {Op::BitwiseNot, wrappingUnary<complement>},
      {Op::BitwiseOr, opaque},
      {Op::BitwiseXor, opaque},
      {Op::Ceil, unary<ceiling>},
      {Op::Celu, withAlpha<celu>},
      {Op::Clip, clip},
      {Op::Cos, opaque},
      {Op::Cosh, opaque},
      {Op::Div, divide},
      {Op::Elu, withAlpha<elu>},
      {Op::Equal, binary<isEqual>},
      {Op::Erf, opaque},
      {Op::Exp, unary<exp>},
      {Op::Expm1, unary<expm1>},
      {Op::Floor, unary<floor>},
      {Op::Gelu, gelu},
      {Op::Greater, binary<isGreater>},
      {Op::GreaterOrEqual, binary<isAtLeast>},
      {Op::HardSigmoid, hardSigmoid},
      {Op::HardSwish, unary<hardSwish>},
      {Op::Identity, unary<same>},
      {Op::IsInf, classify},
      {Op::IsNaN, classify},
      {Op::LeakyRelu, withAlpha<leakyRelu>},
      {Op::Less, binary<isLess>},
      {Op::LessOrEqual, binary<isAtMost>},
      {Op::Log, unary<log>},
      {Op::Log1p, unary<log1p>},
      {Op::Max, variadic<max>},
      {Op::Mean, mean},
      {Op::Min, variadic<min>},
      {Op::Mish, unary<mish>},
      {Op::Mod, modulo},
      {Op::Mul, wrappingBinary<times>},
      {Op::Neg, wrappingUnary<negated>},
      {Op::Not, unary<negation>},
      {Op::Or, binary<either>},
      {Op::Pow, power},
      {Op::PRelu, prelu},
      {Op::Reciprocal, unary<inverse>},
      {Op::Relu, unary<relu>},
      {Op::Round, unary<roundToEven>},
      {Op::Selu, selu},
      {Op::Shrink, shrink},
      {Op::Sigmoid, unary<sigmoid>},
      {Op::Sign, unary<sign>},
      {Op::Sin, opaque},
      {Op::Sinh, opaque},
      {Op::Softplus, unary<softplus>},
      {Op::Softsign, unary<softsign>},
      {Op::Sqrt, unary<sqrt>},
      {Op::Sub, wrappingBinary<minus>},
      {Op::Sum, variadic<plus>},
      {Op::Swish, withAlpha<swish>},
      {Op::Tan, opaque},
      {Op::Tanh, unary<tanh>},
      {Op::ThresholdedRelu, withAlpha<thresholdedRelu>},
      {Op::Where, where},
      {Op::Xor, binary<onlyOne>},
  };
  return rows;
}

} // namespace graft::ops::meanings
