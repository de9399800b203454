// The operators and built-in functions of the rule language. None fails: what cannot be proven is unknown.
#pragma once

#include "graft/detail/datum.h"
#include "graft/function_ref.h"

namespace graft::match {
class Match;
} // namespace graft::match

namespace graft::match::builtin {

using Function = Datum(Match& match, Datums operands);

Function add, subtract, multiply, divide, floorDivide, modulo, negate, abs, sqrt, truncate;
Function min, max, sum, prod, close, isFinite, floor, ceil, log2, pow;

Function equal, notEqual, less, lessEqual, greater, greaterEqual, isIn, negation, isNone, proven, all, any;

Function list, concat, repeat, index, slice, len, range, zip, enumerate, sorted, reversed, indexOf, chars;
Function append;

Function shape, rank, dtype, numel, isConst, uses, opset, ints, floats, scalar, dims, axis, tensor;
Function einsumLabels;
Function producer, users, broadcastsInto, isStatic, isFloat, isInteger, isSigned, bitWidth, lossless;
Function magnitudes, isPositive, isInput, isOutput, cannotFail, fold, computed, param;

Function inlineGraph, operatorName;

/// Conversions. The first two reach into lists; the third makes `none` unknown.
Function toInt, toFloat, required;

/// `and`, `or`, `??` and `if`, which evaluate only what they need.
using Later = FunctionRef<Datum()>;
Datum both(Datum first, Later second);
Datum either(Datum first, Later second);
Datum orElse(Datum first, Later second);
Datum choose(Datum condition, Later ifTrue, Later ifFalse);

} // namespace graft::match::builtin
