#include "runtime/verify/arithmetic.h"

#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::verification {

Arithmetic arithmeticOf(Op op) {
  using enum Op;
  if (hasTrait(op, Trait::Movement) || hasTrait(op, Trait::ShapeReader)) return Arithmetic::None;
  // clang-format off
  constexpr Op exact[] = {
      And, ArgMax, ArgMin, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Cast, CastLike, ConcatFromSequence,
      Constant, ConstantOfShape, Dropout, Equal, EyeLike, Greater, GreaterOrEqual, Hardmax, IsInf, IsNaN, Less,
      LessOrEqual, NonZero, Not, OneHot, Or, Pad, ScatterElements, ScatterND, SequenceAt, SequenceConstruct,
      SequenceEmpty, SequenceErase, SequenceInsert, SequenceLength, SplitToSequence, TopK, Trilu, Xor};
  constexpr Op selecting[] = {Clip, GlobalMaxPool, Max, MaxPool, Min, ReduceMax, ReduceMin, Relu, Sign, ThresholdedRelu, Where};
  constexpr Op rounded[] = {Abs, Add, BitShift, Ceil, Div, Floor, LeakyRelu, Mod, Mul, Neg, PRelu, Round, Sub};
  // clang-format on
  if (llvm::is_contained(exact, op)) return Arithmetic::None;
  if (llvm::is_contained(selecting, op)) return Arithmetic::Selecting;
  return llvm::is_contained(rounded, op) ? Arithmetic::Rounded : Arithmetic::Approximated;
}

double epsilonOf(ElementType type) { return decodeFloat(type, encodeFloat(type, 1) + 1) - 1; }

bool isShort(double number) {
  int exponent = 0;
  const double scaled = std::ldexp(std::frexp(number, &exponent), 7);
  return std::isnan(number) || scaled == std::trunc(scaled);
}

} // namespace graft::verification
