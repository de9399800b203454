// Operators that make a tensor from attributes, sizes or chance.
#include "runtime/shape/ops/functions.h"

#include <cmath>

namespace graft::shape {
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

void inferConstant(Call& call) {
  const Node& node = call.node();
  if (node.output() && node.output()->constant())
    return call.setFacts(0, call.store().constant(*node.output()->constant()));
  if (node.attributes().size() != 1) return;
  if (const Attribute* value = call.attribute(node.attributes()[0].name))
    call.setFacts(0, constantFrom(call.store(), *value));
}

void inferConstantOfShape(Call& call) {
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

void inferShape(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return call.set(0, {Dim::unknown()});
  const int64_t rank = std::ssize(*shape);
  const auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamp(call.integer("start")),
                count = std::max<int64_t>(clamp(call.integer("end", rank)) - start, 0);
  call.set(0, DimVector{count}, shape->subspan(start, count));
}

Dim realRangeLength(const Call& call) {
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

void inferRange(Call& call) {
  if (isFloat(call.outputType())) return call.set(0, {realRangeLength(call)});
  const Dim start = call.scalar(0), delta = call.scalar(2);
  const DimVector shape{maxOf(ceilDiv(call.scalar(1) - start, delta), 0)};
  call.set(0, shape, generate(shape, [&](Index index) { return start + delta * index[0]; }));
}

void inferLike(Call& call) {
  call.setTypeFrom("dtype", call.input(0).elementType);
  inferSameShape(call);
}

void inferRandom(Call& call) {
  call.setTypeFrom("dtype", ElementType::Float);
  const std::span<const int64_t> shape = call.integers("shape");
  call.set(0, DimVector(shape.begin(), shape.end()));
}

void inferMultinomial(Call& call) {
  call.setTypeFrom("dtype", ElementType::Int32);
  call.set(0, {call.dim(0, 0), call.integer("sample_size")});
}

void inferOneHot(Call& call) {
  const std::optional<Dims> indices = call.shape(0);
  const auto axis = indices ? call.axis(call.integer("axis"), indices->size() + 1) : std::nullopt;
  if (!axis) return;
  Dim depth = call.scalar(1);
  if (const Facts& given = call.input(1); isFloat(given.elementType) && given.elements.size() == 1)
    if (const std::optional<double> real = realOf(given.elements[0]); real && std::abs(*real) < 0x1p53)
      depth = static_cast<int64_t>(*real);
  call.set(0, concatenated({indices->first(*axis), {{depth}}, indices->subspan(*axis)}));
}

void inferWindow(Call& call) {
  call.setTypeFrom("output_datatype", ElementType::Float);
  call.set(0, {call.scalar(0)});
}

void inferMelWeightMatrix(Call& call) {
  call.setTypeFrom("output_datatype", ElementType::Float);
  call.set(0, {floorDiv(call.scalar(1), 2) + 1, call.scalar(0)});
}

} // namespace

void addGenerators(FunctionTable& table) {
  table.add(Op::Constant, inferConstant);
  table.add(Op::ConstantOfShape, inferConstantOfShape);
  table.add(Op::Shape, inferShape);
  table.add(Op::Size, [](Call& call) { call.set(0, Dims(), DimVector{call.input(0).elementCount()}); });
  table.add(Op::Range, inferRange);
  table.add({Op::Bernoulli, Op::EyeLike, Op::RandomNormalLike, Op::RandomUniformLike}, inferLike);
  table.add({Op::RandomNormal, Op::RandomUniform}, inferRandom);
  table.add(Op::Multinomial, inferMultinomial);
  table.add(Op::OneHot, inferOneHot);
  table.add({Op::BlackmanWindow, Op::HammingWindow, Op::HannWindow}, inferWindow);
  table.add(Op::MelWeightMatrix, inferMelWeightMatrix);
}

} // namespace graft::shape
