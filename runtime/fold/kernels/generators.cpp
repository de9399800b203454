// Operators that make fills, ranges, masks and indices.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"

#include <cmath>
#include <cstring>

namespace graft::fold {
namespace {

bool constantOfShape(Call& call) {
  const Attribute* given = call.attribute("value");
  const Tensor value = given ? *given->get<Tensor>() : Tensor::scalar(0.0F);
  const auto dims = call.list("input");
  if (!dims || value.elementCount() != 1 || bitWidth(value.elementType()) == 0) return false;
  const ElementType type = value.elementType();
  const auto raw = value.read();
  return raw && call.produce(type, *dims, [&](std::byte* target) {
    const Bytes lane = isPacked(type) ? unpack(type, *raw, 1) : *raw;
    View::broadcast({}, *dims).copyAll(lane.data(), lane.size(), target);
  });
}

/// Each element is the one before plus `delta`, as in ONNX Runtime; in floating point that is not `start + i
/// * delta`.
template <class Number>
bool produceRange(Call& call, Number start, Number delta, int64_t count) {
  return call.produce(call.type(), Ints{count}, [&](std::byte* target) {
    Number block[blockSize];
    for (int64_t done = 0; done < count; done += blockSize) {
      const size_t size = std::min<size_t>(blockSize, count - done);
      for (size_t i = 0; i < size; ++i)
        block[i] = done == 0 && i == 0 ? start : start += delta;
      storeNumbers(call.type(), block, size, target + done * laneWidth(call.type()));
    }
  });
}

bool integerRange(Call& call) {
  const auto start = call.scalar<int64_t>(0), limit = call.scalar<int64_t>(1),
             delta = call.scalar<int64_t>(2);
  // Runtimes count in floating point or in the element type, so the distance must be exact in both.
  constexpr int64_t exact = int64_t{1} << 52;
  if (delta == 0 || std::min({start, limit, delta}) < -exact || std::max({start, limit, delta}) > exact)
    return false;
  const int64_t distance = delta > 0 ? limit - start : start - limit;
  if (std::abs(distance) >> (bitWidth(call.type()) - 1) != 0) return false;
  return produceRange(call, start, delta, distance > 0 ? ceilDiv(distance, std::abs(delta)) : 0);
}

template <class Number>
bool floatRange(Call& call) {
  const auto start = call.scalar<Number>(0), limit = call.scalar<Number>(1), delta = call.scalar<Number>(2);
  const double count = std::ceil((static_cast<double>(limit) - start) / delta);
  // Whether a runtime subtracts before or after widening can decide the length.
  if (!(std::abs(count) <= maxElementCount) || count != std::ceil(static_cast<double>(limit - start) / delta))
    return false;
  return produceRange(call, start, delta, static_cast<int64_t>(std::max(count, 0.0)));
}

bool range(Call& call) {
  for (const Tensor& input : call.inputs())
    if (input.rank() > 1) return false;
  if (isInteger(call.type())) return integerRange(call);
  if (call.type() == ElementType::Double) return floatRange<double>(call);
  return (call.type() == ElementType::Float || call.intAttribute("stash_type") == 1) &&
         floatRange<float>(call);
}

bool eyeLike(Call& call) {
  const ElementType type = call.typeAttribute("dtype", call.type());
  if (call.dims().size() != 2) return false;
  const int64_t rows = call.dims()[0], columns = call.dims()[1];
  const int64_t shift = std::clamp(call.intAttribute("k"), -rows, columns);
  return call.produce(type, call.dims(), [&](std::byte* target) {
    const size_t width = laneWidth(type);
    const float one = 1;
    std::memset(target, 0, rows * columns * width);
    for (int64_t row = std::max<int64_t>(0, -shift); row < std::min(rows, columns - shift); ++row)
      storeNumbers(type, &one, 1, target + (row * columns + row + shift) * width);
  });
}

bool trilu(Call& call) {
  const Dims dims = call.dims();
  alignas(16) std::byte zero[16];
  if (dims.size() < 2 || !writeZero(call.type(), zero)) return false;
  const int64_t rows = dims[dims.size() - 2], columns = dims.back();
  const int64_t shift = std::clamp(call.input(1) ? call.scalar<int64_t>(1) : 0, -rows - 1, columns + 1);
  const bool keepsUpper = call.intAttribute("upper") != 0;
  return call.produce(call.type(), dims, [&](std::byte* target) {
    const size_t width = laneWidth(call.type());
    const int64_t count = call.input(0).elementCount();
    std::memcpy(target, call.lanes(0), count * width);
    for (int64_t row = 0; row < count / columns; ++row) {
      const int64_t border = std::clamp<int64_t>(row % rows + shift + (keepsUpper ? 0 : 1), 0, columns);
      const int64_t begin = keepsUpper ? 0 : border, end = keepsUpper ? border : columns;
      fillLanes(target + (row * columns + begin) * width, zero, width, end - begin);
    }
  });
}

bool oneHot(Call& call) {
  const auto axis = normalize(call.intAttribute("axis"), std::ssize(call.dims()) + 1);
  const double depth = std::trunc(call.scalar<double>(1));
  if (!axis || call.dims().empty() || call.input(0).elementCount() == 0 ||
      !(depth >= 1 && depth <= maxElementCount) || call.input(1).rank() > 1 ||
      !areEqual(call.input(2).dims(), Ints{2}))
    return false;
  Ints dims = toInts(call.dims());
  dims.insert(dims.begin() + *axis, static_cast<int64_t>(depth));
  const ElementType type = call.input(2).elementType();
  if (!call.canAfford(type, dims)) return false;
  const std::vector<double> indices = numbersOf<double>(call, 0);
  // Runtimes disagree on fractions, and on negative indices before opset 11.
  if (std::any_of(indices.begin(), indices.end(), [&](double index) {
        return index != std::trunc(index) || (index < 0 && call.version() < 11);
      }))
    return false;
  return call.produce(type, dims, [&](std::byte* target) {
    const AroundAxis shape(dims, *axis);
    const size_t width = laneWidth(type);
    const std::byte* offAndOn = call.lanes(2);
    fillLanes(target, offAndOn, width, product(dims));
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] < -depth || indices[i] >= depth) continue;
      const int64_t hot = *normalize(static_cast<int64_t>(indices[i]), shape.size);
      const int64_t lane = (i / shape.inner * shape.size + hot) * shape.inner + i % shape.inner;
      std::memcpy(target + lane * width, offAndOn + width, width);
    }
  });
}

bool nonZero(Call& call) {
  const ElementType type = call.type();
  // Runtimes disagree on the shape for a scalar.
  if (call.dims().empty() || !(isFloat(type) || isInteger(type) || type == ElementType::Bool)) return false;
  const std::vector<double> elements = numbersOf<double>(call, 0);
  const int64_t count = std::ssize(elements) - std::count(elements.begin(), elements.end(), 0.0);
  return call.produce(ElementType::Int64, Ints{std::ssize(call.dims()), count}, [&](std::byte* target) {
    auto* column = reinterpret_cast<int64_t*>(target);
    Ints position(call.dims().size());
    for (double element : elements) {
      if (element != 0) {
        for (size_t axis = 0; axis < position.size(); ++axis)
          column[axis * count] = position[axis];
        ++column;
      }
      nextPosition(position, call.dims());
    }
  });
}

} // namespace

Kernel generatorKernel(Op op) {
  switch (op) {
  case Op::ConstantOfShape: return constantOfShape;
  case Op::Range: return range;
  case Op::EyeLike: return eyeLike;
  case Op::Trilu: return trilu;
  case Op::OneHot: return oneHot;
  case Op::NonZero: return nonZero;
  default: return nullptr;
  }
}

} // namespace graft::fold
