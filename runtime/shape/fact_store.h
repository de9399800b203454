// Makes and combines facts. They are interned, so equal facts have one address.
#pragma once

#include "graft/shapes.h"
#include "runtime/ir/tensor_memo.h"
#include "runtime/shape/dim/expression.h"

#include <bit>

namespace graft::shape {

/// Floats are followed only as far as scales and bounds need, so that no weight is read.
inline constexpr size_t maxInferredReals = 16;

/// A floating-point element is kept as the bits of a double, so that operators that only move elements need
/// not tell the two kinds apart.
inline Dim elementOf(double real) { return std::bit_cast<int64_t>(real); }
inline std::optional<double> realOf(Dim element) {
  return element.isStatic() ? std::optional(std::bit_cast<double>(element.value())) : std::nullopt;
}

/// Whether it is what exporters write for a dim that has no name.
bool isPlaceholder(std::string_view name);

/// Of two equal dims, the one that says more; `a` if neither does.
Dim simplerOf(Dim a, Dim b);

class FactStore {
public:
  using Items = std::span<const Facts* const>;

  static constexpr Facts nothing{};
  /// Stands for an input that is left out, which a function's body may be handed too.
  static constexpr Facts omitted{};

  /// Copies what `facts` points at. Dims may still be unknown.
  const Facts& intern(Facts facts);
  const Facts& tensor(ElementType type, std::optional<Dims> shape = std::nullopt, Dims elements = {});
  const Facts& constant(const Tensor& tensor, bool readsElements = true);
  const Facts& sequence(const Facts& contained);
  const Facts& sequence(ElementType type, Items items);
  const Facts& optional(const Facts& contained);
  /// `dimOf` reads the dims of a tensor; those inside a container are only numbers.
  const Facts& declared(const Type& type, FunctionRef<Dim(const DeclaredDim&)> dimOf);
  /// A declaration that is taken at its word: equal names are equal sizes. A name such as `past + 1` is one
  /// symbol, unless it `readsFormulas`.
  const Facts& input(const Type& type, bool readsFormulas);
  /// The kind and the element types alone.
  const Facts& typeOf(const Facts& facts);

  /// Gives each unknown dim a symbol of its own.
  const Facts& nameUnknowns(const Facts& facts);
  /// What holds of a value that has either `a` or `b`.
  const Facts& either(const Facts& a, const Facts& b);
  /// What holds of a value that has both. `a` wins ties, but its atoms from `firstNewAtom` on count as
  /// unknown.
  const Facts& both(const Facts& a, const Facts& b, uint32_t firstNewAtom = UINT32_MAX);

  DimPool pool;

private:
  Dim dimNamed(const std::string& name, bool readsFormulas);

  llvm::BumpPtrAllocator arena_;
  InternTable<Facts> facts_;
  TensorMemo<const Facts*> constants_;
};

} // namespace graft::shape
