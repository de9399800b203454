// How exactly operators and element types compute.
#pragma once

#include "graft/schema.h"

namespace graft::verification {

/// In order of falling exactness.
enum class Arithmetic : uint8_t {
  /// It moves, compares or converts elements.
  None,
  /// It picks one of several numbers, and where they are zeros may pick either sign.
  Selecting,
  /// One operation of IEEE 754.
  Rounded,
  /// A function that is approximated, or a sum in some order.
  Approximated,
};

Arithmetic arithmeticOf(Op op);

/// How far a right result may be off, in units in the last place.
inline constexpr double roundedNoise = 2, approximatedNoise = 8;

/// The gap between 1 and the next number of a floating-point type.
double epsilonOf(ElementType type);

/// Such a number, of few binary digits, was not rounded.
bool isShort(double number);

} // namespace graft::verification
