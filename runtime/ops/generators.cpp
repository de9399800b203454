// Operators that make a tensor from attributes, sizes or chance: fills, ranges, masks and indices.
#include "runtime/fold/blocks.h"
#include "runtime/ops/family.h"
#include "runtime/shape/slice_range.h"

#include <cmath>
#include <cstring>

namespace graft::ops {
namespace {

/// From the attribute, which may be one that a call gives.
const Facts& constantFrom(FactStore& store, const Attribute& attribute) {
  const auto listOf = [&](ElementType type, size_t size) -> const Facts& {
    return store.tensor(type, DimVector{static_cast<int64_t>(size)});
  };
  if (const auto* tensor = attribute.get<Tensor>()) return store.constant(*tensor);
  if (const auto* number = attribute.get<int64_t>()) return store.constant(Tensor::scalar(*number));
  if (const auto* number = attribute.get<float>()) return store.constant(Tensor::scalar(*number));
  if (const auto* numbers = attribute.get<std::vector<int64_t>>())
    return store.constant(Tensor::list(*numbers));
  if (const auto* numbers = attribute.get<std::vector<float>>())
    return store.constant(Tensor::of<float>({{std::ssize(*numbers)}}, *numbers));
  if (attribute.get<std::string>()) return store.tensor(ElementType::String, Dims());
  if (const auto* strings = attribute.get<std::vector<std::string>>())
    return listOf(ElementType::String, strings->size());
  if (const auto* sparse = attribute.get<std::shared_ptr<const SparseTensor>>())
    return store.tensor((*sparse)->values.elementType(),
                        DimVector((*sparse)->dims.begin(), (*sparse)->dims.end()));
  return FactStore::nothing;
}

void inferConstant(Inference& call) {
  const Node& node = call.node();
  if (node.output() && node.output()->constant())
    return call.setFacts(0, call.store().constant(*node.output()->constant()));
  if (node.attributes().size() != 1) return;
  if (const Attribute* value = call.attribute(node.attributes()[0].name))
    call.setFacts(0, constantFrom(call.store(), *value));
}

void inferConstantOfShape(Inference& call) {
  const Attribute* value = call.attribute("value");
  if (!value && call.node().attribute("value")) return;
  const Facts& filler =
      value ? constantFrom(call.store(), *value) : call.store().constant(Tensor::scalar(0.0F));
  call.setType(0, filler.elementType);
  const std::optional<DimVector> shape = call.list(0);
  const auto element = [&](Index) {
    return filler.elements.size() == 1 ? filler.elements[0] : Dim::unknown();
  };
  if (shape) call.set(0, *shape, generate(*shape, element));
}

bool foldConstantOfShape(Evaluation& call) {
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

void mapConstantOfShape(AxisMapper& mapper) {
  if (const std::optional<DimVector> sizes = mapper.list(0))
    mapper.setResults(mapper.newLabels(sizes->size()));
  mapper.map.sizesParameter = "input";
}

void inferShape(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return call.set(0, {Dim::unknown()});
  const Dims dims = dimsRead(call, *shape);
  call.set(0, DimVector{std::ssize(dims)}, dims);
}

bool foldShape(Evaluation& call) { return call.give(Tensor::list(dimsRead(call, call.dims()))); }

void inferSize(Inference& call) { call.set(0, Dims(), DimVector{call.input(0).elementCount()}); }

bool foldSize(Evaluation& call) { return call.give(Tensor::scalar(call.input(0).elementCount())); }

Dim realRangeLength(const Inference& call) {
  std::array<double, 3> operands{};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Dims elements = call.input(i).elements;
    if (elements.size() != 1 || !realOf(elements[0])) return Dim::unknown();
    operands[i] = *realOf(elements[0]);
  }
  // Runtimes differ in the precision of each step, so all must agree.
  const auto [start, limit, delta] = operands;
  const double length = std::ceil((limit - start) / delta);
  const auto narrowSpan = static_cast<float>(limit - start);
  const bool isAgreed = call.outputType() == ElementType::Double ||
                        (std::ceil(narrowSpan / delta) == length &&
                         std::ceil(narrowSpan / static_cast<float>(delta)) == length);
  return isAgreed && std::abs(length) < 0x1p53 ? Dim(static_cast<int64_t>(std::max(length, 0.0)))
                                               : Dim::unknown();
}

void inferRange(Inference& call) {
  if (isFloat(call.outputType())) return call.set(0, {realRangeLength(call)});
  const Dim start = call.scalar(0), delta = call.scalar(2);
  const DimVector shape{maxOf(ceilDiv(call.scalar(1) - start, delta), 0)};
  call.set(0, shape, generate(shape, [&](Index index) { return start + delta * index[0]; }));
}

/// Each element is the one before plus `delta`, as in ONNX Runtime; in floating point that is not `start + i
/// * delta`.
template <class Number>
bool produceRange(Evaluation& call, Number start, Number delta, int64_t count) {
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

bool integerRange(Evaluation& call) {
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
bool floatRange(Evaluation& call) {
  const auto start = call.scalar<Number>(0), limit = call.scalar<Number>(1), delta = call.scalar<Number>(2);
  const double count = std::ceil((static_cast<double>(limit) - start) / delta);
  // Whether a runtime subtracts before or after widening can decide the length.
  if (!(std::abs(count) <= maxElementCount) || count != std::ceil(static_cast<double>(limit - start) / delta))
    return false;
  return produceRange(call, start, delta, static_cast<int64_t>(std::max(count, 0.0)));
}

bool foldRange(Evaluation& call) {
  for (const Tensor& input : call.inputs())
    if (input.rank() > 1) return false;
  if (isInteger(call.type())) return integerRange(call);
  if (call.type() == ElementType::Double) return floatRange<double>(call);
  return (call.type() == ElementType::Float || call.integer("stash_type") == 1) && floatRange<float>(call);
}

void inferLike(Inference& call) {
  call.setTypeFrom("dtype", call.input(0).elementType);
  inferSameShape(call);
}

bool foldEyeLike(Evaluation& call) {
  const ElementType type = call.typeAttribute("dtype", call.type());
  if (call.dims().size() != 2) return false;
  const int64_t rows = call.dims()[0], columns = call.dims()[1];
  const int64_t shift = std::clamp(call.integer("k"), -rows, columns);
  return call.produce(type, call.dims(), [&](std::byte* target) {
    const size_t width = laneWidth(type);
    const float one = 1;
    std::memset(target, 0, rows * columns * width);
    for (int64_t row = std::max<int64_t>(0, -shift); row < std::min(rows, columns - shift); ++row)
      storeNumbers(type, &one, 1, target + (row * columns + row + shift) * width);
  });
}

bool foldTrilu(Evaluation& call) {
  const StaticDims dims = call.dims();
  alignas(16) std::byte zero[16];
  if (dims.size() < 2 || !writeZero(call.type(), zero)) return false;
  const int64_t rows = dims[dims.size() - 2], columns = dims.back();
  const int64_t shift = std::clamp(call.input(1) ? call.scalar<int64_t>(1) : 0, -rows - 1, columns + 1);
  const bool keepsUpper = call.integer("upper") != 0;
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

void mapTrilu(AxisMapper& mapper) {
  const Labels labels = mapper.label(0);
  mapper.setRole(LabelSpan(labels).take_back(2), Role::Mixed);
  mapper.setResults(labels);
}

void inferOneHot(Inference& call) {
  const std::optional<Dims> indices = call.shape(0);
  const auto axis = indices ? call.axis(call.integer("axis"), indices->size() + 1) : std::nullopt;
  if (!axis) return;
  Dim depth = call.scalar(1);
  if (const Facts& given = call.input(1); isFloat(given.elementType) && given.elements.size() == 1)
    if (const std::optional<double> real = realOf(given.elements[0]); real && std::abs(*real) < 0x1p53)
      depth = static_cast<int64_t>(*real);
  call.set(0, concatenated({indices->first(*axis), {{depth}}, indices->subspan(*axis)}));
}

bool foldOneHot(Evaluation& call) {
  const auto axis = fromFront(call.integer("axis"), std::ssize(call.dims()) + 1);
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
      const int64_t hot = *fromFront(static_cast<int64_t>(indices[i]), shape.size);
      const int64_t lane = (i / shape.inner * shape.size + hot) * shape.inner + i % shape.inner;
      std::memcpy(target + lane * width, offAndOn + width, width);
    }
  });
}

void mapOneHot(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.axis(mapper.rank() + 1);
  if (!axis) return;
  Labels labels = mapper.label(0);
  labels.insert(labels.begin() + *axis, mapper.newLabel(Role::Added));
  mapper.setResults(labels);
}

void inferRandom(Inference& call) {
  call.setTypeFrom("dtype", ElementType::Float);
  const std::span<const int64_t> shape = call.integers("shape");
  call.set(0, DimVector(shape.begin(), shape.end()));
}

void inferMultinomial(Inference& call) {
  call.setTypeFrom("dtype", ElementType::Int32);
  call.set(0, {call.dim(0, 0), call.integer("sample_size")});
}

void inferWindow(Inference& call) {
  call.setTypeFrom("output_datatype", ElementType::Float);
  call.set(0, {call.scalar(0)});
}

void inferMelWeightMatrix(Inference& call) {
  call.setTypeFrom("output_datatype", ElementType::Float);
  call.set(0, {floorDiv(call.scalar(1), 2) + 1, call.scalar(0)});
}

} // namespace

Records generatorsRecords() {
  static constexpr Record records[] = {
      {Op::Bernoulli, {Random}, inferLike},
      {Op::BlackmanWindow, {}, inferWindow},
      {Op::Constant, {}, inferConstant},
      {Op::ConstantOfShape, {}, inferConstantOfShape, foldConstantOfShape, mapConstantOfShape},
      {Op::EyeLike, {}, inferLike, foldEyeLike},
      {Op::HammingWindow, {}, inferWindow},
      {Op::HannWindow, {}, inferWindow},
      {Op::MelWeightMatrix, {}, inferMelWeightMatrix},
      {Op::Multinomial, {Random}, inferMultinomial},
      {Op::OneHot, {}, inferOneHot, foldOneHot, mapOneHot},
      {Op::RandomNormal, {Random}, inferRandom},
      {Op::RandomNormalLike, {Random}, inferLike},
      {Op::RandomUniform, {Random}, inferRandom},
      {Op::RandomUniformLike, {Random}, inferLike},
      {Op::Range, {}, inferRange, foldRange},
      {Op::Shape, {ShapeReader}, inferShape, foldShape},
      {Op::Size, {ShapeReader}, inferSize, foldSize},
      {Op::Trilu, {}, inferSameShape, foldTrilu, mapTrilu},
  };
  return records;
}

} // namespace graft::ops
