// Tensors to and from plain numbers.
#pragma once

#include "runtime/fold/fold.h"
#include "runtime/ir/numbers.h"

namespace graft::test {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

inline Tensor integers(ElementType type, const Integers& elements) {
  return tensorOfLiterals(type, Integers{std::ssize(elements)}, elements);
}

inline Tensor int64s(const Integers& elements) { return Tensor::list(elements); }

inline Tensor floats(const std::vector<float>& elements) {
  return Tensor::of<float>(Integers{std::ssize(elements)}, elements);
}

inline Tensor strings(std::vector<std::string> elements) {
  const Integers dims{std::ssize(elements)};
  return {dims, std::move(elements)};
}

inline Attribute to(ElementType type) { return {"to", static_cast<int64_t>(type)}; }
inline Tensor cast(const Tensor& tensor, ElementType type) {
  return fold::evaluate(Op::Cast, {tensor}, {to(type)});
}

/// Nothing for no tensor, so that a refusal fails a comparison rather than crash.
inline std::optional<Integers> integersOf(const Tensor& tensor) {
  return tensor ? tensor.toInts() : std::nullopt;
}
inline std::optional<Reals> realsOf(const Tensor& tensor) {
  return tensor ? tensor.toDoubles() : std::nullopt;
}

} // namespace graft::test
