// Sizes, and the elements of shape tensors, as integer expressions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace graft {

namespace shape {
struct Sum;
} // namespace shape

/// The outcome of trying to prove something for every size.
enum class Truth : uint8_t { False, True, Unknown };

/// A number, or a simplified expression over symbols such as `past+seq`. A symbol stands for a size, and may
/// be 0 or 1. A Dim is two words and is passed by value; a symbolic one lives as long as the Shapes that made
/// it, and may meet only numbers and other dims from there.
class Dim {
public:
  constexpr Dim(int64_t number = 0) : offset_(number) {}
  /// For the engine.
  constexpr Dim(const shape::Sum* sum, int64_t offset) : sum_(sum), offset_(offset) {}

  /// What arithmetic gives on overflow, on division by zero, and past the limit on an expression's size.
  /// Nothing can be proven of it. No tensor has it as a dim: a size that is not known is a symbol of its own,
  /// which equals itself and nothing else.
  static Dim unknown() { return {&unknownSum, 0}; }
  bool isUnknown() const { return sum_ == &unknownSum; }

  bool isStatic() const { return sum_ == nullptr; }
  /// Of a static dim.
  int64_t value() const { return offset_; }
  std::optional<int64_t> asStatic() const { return isStatic() ? std::optional(offset_) : std::nullopt; }
  /// Whether it is a number, or is written in the names of the inputs' dims alone.
  bool isResolved() const;

  /// Both are included. The ends of int64 stand for no bound.
  int64_t lowerBound() const;
  int64_t upperBound() const;

  /// As Python writes it: `2*(h//2)`, `max(a,b)`.
  std::string str() const;

  /// Whether both are written alike. For what they are worth, ask proveEqual().
  friend bool operator==(const Dim&, const Dim&) = default;
  size_t hash() const { return (reinterpret_cast<size_t>(sum_) >> 4) * 0x9E3779B97F4A7C15U + offset_; }

  /// For the engine: the dim is sum() + offset().
  const shape::Sum* sum() const { return sum_; }
  int64_t offset() const { return offset_; }

private:
  static const shape::Sum unknownSum;

  const shape::Sum* sum_ = nullptr;
  int64_t offset_;
};

using Dims = std::span<const Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
/// Python's `//` and `%`. A division that is exact cancels: `(4*a*b)//(2*b)` is `2*a`.
Dim floorDiv(Dim a, Dim b);
Dim floorMod(Dim a, Dim b);
Dim ceilDiv(Dim a, Dim b);
Dim minOf(Dim a, Dim b);
Dim maxOf(Dim a, Dim b);
Dim productOf(Dims dims);
/// The size that two sizes broadcast to, given that they do.
Dim broadcastOf(Dim a, Dim b);

Truth proveEqual(Dim a, Dim b);
Truth proveLess(Dim a, Dim b);
Truth proveLessEqual(Dim a, Dim b);
/// Same length, and equal one by one.
Truth proveEqual(Dims a, Dims b);
/// Whether `shape` broadcasts to exactly `target`.
Truth proveBroadcastsInto(Dims shape, Dims target);

/// "[batch,3]".
std::string toString(Dims dims);

} // namespace graft
