// Elementwise work, a block of numbers at a time. Operands are converted as they are loaded and results as
// they are stored, so a kernel is one short loop for all element types.
#pragma once

#include "runtime/fold/evaluation.h"

namespace graft::fold {

/// Few enough elements for a block's operands to stay in the nearest cache.
inline constexpr size_t blockSize = 512;

/// An input of a call, in the order of a view.
class Reader {
public:
  Reader(Evaluation& call, size_t position, View view);

  /// At most a block of lanes: the input's own where they are contiguous, and otherwise copied to `scratch`.
  const std::byte* lanes(int64_t begin, size_t count, std::byte* scratch) const;
  /// Any number of elements, converted.
  template <class Number>
  void read(int64_t begin, size_t count, Number* numbers) const;
  /// At most a block of elements, converted in `scratch` unless they can be used where they are.
  template <class Number>
  const Number* numbers(int64_t begin, size_t count, Number* scratch) const;

private:
  ElementType type_;
  size_t width_;
  const std::byte* source_;
  View view_;
};

template <class Number>
class Block {
public:
  explicit Block(std::span<const Reader> readers) : readers_(readers) {}

  size_t operandCount() const { return readers_.size(); }
  /// Loads an operand. It stays valid while the next two are loaded.
  const Number* operand(size_t position) {
    return readers_[position].numbers(begin, size, scratch_[position % 3]);
  }

  /// Sets each result to `function` of the first operand.
  template <class Function>
  bool map(Function function) {
    const Number* x = operand(0);
    return combine(x, x, [=](Number element, Number) { return function(element); });
  }
  /// Sets each result to `function` of the first two operands.
  template <class Function>
  bool zip(Function function) {
    return combine(operand(0), operand(1), function);
  }
  /// Folds `function` over all operands from the left.
  template <class Function>
  bool accumulate(Function function) {
    const Number* sum = operand(0);
    if (operandCount() == 1) std::copy_n(sum, size, result);
    for (size_t position = 1; position < operandCount(); ++position, sum = result)
      combine(sum, operand(position), function);
    return true;
  }

  int64_t begin = 0;
  size_t size = 0;
  Number* result = nullptr;

private:
  template <class Function>
  bool combine(const Number* a, const Number* b, Function function) {
    Number* target = result;
    const size_t count = size;
#pragma omp simd
    for (size_t i = 0; i < count; ++i)
      target[i] = static_cast<Number>(function(a[i], b[i]));
    return true;
  }

  std::span<const Reader> readers_;
  Number scratch_[3][blockSize];
};

/// Sets a block's results, or returns false if one is undefined. It runs on several threads at once.
template <class Number>
using BlockFunction = FunctionRef<bool(Block<Number>&)>;

/// Whether a block function may return false.
enum class Fallible : bool { No, Yes };

/// Produces a result from the first `views.size()` inputs, each read through its view.
template <class Number>
bool produceBlocks(Evaluation& call, ElementType type, StaticDims dims, std::span<const View> views,
                   BlockFunction<Number> function, Fallible fallible = Fallible::No);

/// The same from the first `operandCount` inputs, broadcast against each other.
template <class Number>
bool produceBroadcast(Evaluation& call, ElementType type, size_t operandCount, BlockFunction<Number> function,
                      Fallible fallible = Fallible::No);

/// What the first `operandCount` inputs broadcast to.
std::optional<Ints> broadcastDims(const Evaluation& call, size_t operandCount);

/// All elements of an input, converted.
template <class Number>
std::vector<Number> numbersOf(Evaluation& call, size_t position) {
  std::vector<Number> numbers(call.input(position).elementCount());
  loadNumbers(call.input(position).elementType(), call.lanes(position), numbers.size(), numbers.data());
  return numbers;
}

} // namespace graft::fold
