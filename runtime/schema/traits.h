// What the schemas do not say about operators, as far as the rule compiler needs it.
#pragma once

#include "graft/schema.h"

#include <array>

namespace graft {

enum class Trait : uint8_t {
  /// Its operands may come in any order.
  Commutative,
  /// op(op(a, b), c) is op(a, op(b, c)), up to rounding.
  Associative,
  /// It draws random numbers. Dropout does so only in training: for a node, ask isDeterministic().
  Random,
  /// Each result element is a function of the same element of the first input, whose shape it keeps. Other
  /// inputs (Clip's bounds, CastLike's target) are not data.
  Unary,
  /// A unary operator whose result never falls as its input grows.
  Monotonic,
  /// A unary operator that rounds to a whole number, so the least change of its input can change its result
  /// by 1.
  Discontinuous,
  /// Elementwise over all its inputs, which broadcast against each other.
  Broadcasting,
  /// Reduce*: `axes`, `keepdims` and `noop_with_empty_axes`.
  Reduction,
  /// It scales each element by a statistic of its row, channel or group.
  Normalization,
  /// A convolution or pool with `kernel_shape`, `strides`, `pads` and `auto_pad`.
  SlidingWindow,
  /// A sum of products, which an Einsum could state.
  Contraction,
  /// Each element of its results is a copy of one of its data.
  Movement,
  /// It gives the first input's axes in another order.
  Permutation,
  /// It gives the first input's elements, in the same order, another shape.
  Reshaping,
  /// It reads only the shape of its input.
  ShapeReader,
};

class Traits {
public:
  constexpr Traits(std::initializer_list<Trait> traits = {}) {
    for (const Trait trait : traits)
      bits_ |= 1U << static_cast<int>(trait);
  }
  constexpr bool has(Trait trait) const { return (bits_ >> static_cast<int>(trait) & 1) != 0; }

private:
  uint32_t bits_ = 0;
};

/// As the operators' records in runtime/ops state them.
extern const std::array<Traits, opCount> traitsByOp;

inline bool hasTrait(Op op, Trait trait) { return traitsByOp[static_cast<size_t>(op)].has(trait); }

/// Whether input `position` is broadcast, to the other inputs or to the result (Gemm's C, PRelu's slope).
bool inputBroadcasts(Op op, size_t position);

/// The opset of the last version up to `opset` that changed what the operator means (Softmax: 13), or 0. Two
/// opsets agree on an operator when this is the same for both.
int meaningSince(Op op, int64_t opset);

/// Whether an integer attribute holds an element type: `to`, `dtype`, `output_dtype`, and their like.
bool holdsElementType(const AttributeSchema& attribute);

/// Whether the integer attributes of this name mean yes or no: `keepdims`, `transA`, and their like.
bool isFlag(std::string_view attribute);

} // namespace graft
