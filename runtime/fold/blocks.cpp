#include "runtime/fold/blocks.h"

#include "runtime/fold/parallel.h"

#include <atomic>

namespace graft::fold {

Reader::Reader(Evaluation& call, size_t position, View view)
    : type_(call.input(position).elementType()),
      width_(laneWidth(type_)),
      source_(call.lanes(position)),
      view_(std::move(view)) {}

const std::byte* Reader::lanes(int64_t begin, size_t count, std::byte* scratch) const {
  if (view_.isContiguous()) return source_ + (view_.offset() + begin) * width_;
  view_.copy(source_, width_, begin, static_cast<int64_t>(count), scratch);
  return scratch;
}

template <class Number>
void Reader::read(int64_t begin, size_t count, Number* numbers) const {
  alignas(uint64_t) std::byte scratch[blockSize * sizeof(uint64_t)];
  for (size_t done = 0; done < count; done += blockSize) {
    const size_t size = std::min(blockSize, count - done);
    loadNumbers(type_, lanes(begin + static_cast<int64_t>(done), size, scratch), size, numbers + done);
  }
}

template <class Number>
const Number* Reader::numbers(int64_t begin, size_t count, Number* scratch) const {
  if (type_ == elementTypeOf<Number>)
    return reinterpret_cast<const Number*>(lanes(begin, count, reinterpret_cast<std::byte*>(scratch)));
  read(begin, count, scratch);
  return scratch;
}

template <class Number>
static bool runBlocks(std::span<const Reader> readers, BlockFunction<Number> function, int64_t begin,
                      int64_t end, ElementType type, std::byte* lanes) {
  const bool inPlace = type == elementTypeOf<Number>;
  const size_t width = laneWidth(type);
  Block<Number> block(readers);
  Number results[blockSize];
  for (block.begin = begin; block.begin < end; block.begin += blockSize) {
    std::byte* target = lanes + block.begin * width;
    block.size = std::min<size_t>(blockSize, end - block.begin);
    block.result = inPlace ? reinterpret_cast<Number*>(target) : results;
    if (!function(block) || !(inPlace || storeNumbers(type, results, block.size, target))) return false;
  }
  return true;
}

template <class Number>
bool produceBlocks(Evaluation& call, ElementType type, StaticDims dims, std::span<const View> views,
                   BlockFunction<Number> function, Fallible fallible) {
  const bool canFail =
      fallible == Fallible::Yes || (std::is_floating_point_v<Number> && storingCanFail(type));
  return call.produce(type, dims, canFail, [&](std::byte* lanes) {
    llvm::SmallVector<Reader, 3> readers;
    for (const View& view : views)
      readers.emplace_back(call, readers.size(), view);
    std::atomic<bool> defined = true;
    parallelFor(product(dims), 1, [&](int64_t begin, int64_t end) {
      if (!runBlocks(readers, function, begin, end, type, lanes)) defined = false;
    });
    return defined.load();
  });
}

std::optional<Ints> broadcastDims(const Evaluation& call, size_t operandCount) {
  // Before opset 7, `axis` lined the operands up in another way.
  if (call.attribute("axis")) return std::nullopt;
  Ints dims = toInts(call.dims());
  for (size_t position = 1; position < operandCount; ++position)
    if (!broadcastWith(dims, call.input(position).dims())) return std::nullopt;
  if (!areReasonable(dims)) return std::nullopt;
  return dims;
}

template <class Number>
bool produceBroadcast(Evaluation& call, ElementType type, size_t operandCount, BlockFunction<Number> function,
                      Fallible fallible) {
  const auto dims = broadcastDims(call, operandCount);
  if (!dims) return false;
  llvm::SmallVector<View, 3> views;
  for (const Tensor& operand : call.inputs().first(operandCount))
    views.push_back(View::broadcast(operand.dims(), *dims));
  return produceBlocks(call, type, *dims, views, function, fallible);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define GRAFT_INSTANTIATE(Number)                                                                            \
  template void Reader::read(int64_t, size_t, Number*) const;                                                \
  template const Number* Reader::numbers(int64_t, size_t, Number*) const;                                    \
  template bool produceBlocks(Evaluation&, ElementType, StaticDims, std::span<const View>,                   \
                              BlockFunction<Number>, Fallible);                                              \
  template bool produceBroadcast(Evaluation&, ElementType, size_t, BlockFunction<Number>, Fallible);
// NOLINTEND(bugprone-macro-parentheses)
GRAFT_INSTANTIATE(float)
GRAFT_INSTANTIATE(double)
GRAFT_INSTANTIATE(int64_t)
#undef GRAFT_INSTANTIATE

} // namespace graft::fold
