#include "compiler/check/generate/variations.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

enum class Dims : uint8_t { Static, NamedBySize, NamedApart, Unnamed, UnknownRank };

void loosenDims(Instance& instance, std::span<const int64_t> symbolicSizes, Choices& choices) {
  const Choices::Scope scope(choices);
  const Dims form = choices.weighted<Dims>({{Dims::Static, symbolicSizes.empty() ? 55U : 10U},
                                            {Dims::NamedBySize, 28},
                                            {Dims::NamedApart, 8},
                                            {Dims::Unnamed, 5},
                                            {Dims::UnknownRank, 4}});
  if (form == Dims::Static) return;
  std::map<int64_t, unsigned> symbolOfSize;
  unsigned symbols = 0;
  const auto symbolFor = [&](int64_t size) {
    if (form != Dims::NamedBySize) return choices.chance(0.4) ? ++symbols : 0;
    const auto [entry, isNew] = symbolOfSize.try_emplace(size);
    if (isNew && (symbolicSizes.empty() ? choices.chance(0.55) : llvm::is_contained(symbolicSizes, size)))
      entry->second = ++symbols;
    return entry->second;
  };
  for (auto [input, value] : llvm::zip_equal(instance.inputs, instance.model->graph().inputs())) {
    Type type = *value->type();
    if (form == Dims::UnknownRank) {
      if (choices.chance(0.6)) type.shape.reset();
    } else {
      for (auto [size, dim] : llvm::zip_equal(input.shape, *type.shape))
        if (const unsigned symbol = input.symbols.emplace_back(symbolFor(size)))
          dim = {.name = form == Dims::Unnamed ? "" : concat('n', symbol)};
    }
    value->setType(std::move(type));
  }
}

void standInFor(Value& constant, Value& replacement) {
  for (Use& use : constant.uses())
    use.set(&replacement);
  replacement.takeName(constant);
  eraseIfDead(constant);
}

void turnIntoInput(Value& constant, Instance& instance) {
  const Tensor tensor = *constant.constant();
  DeclaredShape dims;
  for (const int64_t size : tensor.dims())
    dims.push_back({.size = size});
  Value& input = constant.graph().addInput(instance.model->uniqueName("input"),
                                           Type::tensor(tensor.elementType(), dims));
  standInFor(constant, input);
  instance.inputs.push_back({.name = std::string(input.name()),
                             .type = tensor.elementType(),
                             .shape = {tensor.dims().begin(), tensor.dims().end()},
                             .fixed = tensor});
}

/// An input and one of its axes whose symbolic dim has this size.
std::optional<std::pair<size_t, int64_t>> findSymbolicDim(const Instance& instance, int64_t size) {
  for (const auto& [index, input] : llvm::enumerate(instance.inputs))
    for (const auto& [axis, symbol] : llvm::enumerate(input.symbols))
      if (symbol != 0 && input.shape[axis] == size) return std::pair(index, static_cast<int64_t>(axis));
  return std::nullopt;
}

/// Reads the elements that are the size of a symbolic dim from that dim, as an exporter does.
void computeFromShapes(Value& constant, const Instance& instance) {
  const Tensor& tensor = *constant.constant();
  if (tensor.elementType() != ElementType::Int64 || tensor.rank() != 1) return;
  const Ints elements = tensor.toInts().value_or(Ints{});
  if (llvm::none_of(elements,
                    [&](int64_t element) { return findSymbolicDim(instance, element).has_value(); }))
    return;

  const Builder builder = Builder::before(*constant.graph().firstNode());
  std::vector<Value*> pieces;
  for (const int64_t element : elements) {
    const auto dim = findSymbolicDim(instance, element);
    Value* shape = dim ? builder.value(Op::Shape, {constant.graph().inputs()[dim->first]}) : nullptr;
    pieces.push_back(dim ? builder.value(Op::Gather, {shape, builder.list({dim->second})})
                         : builder.list({element}));
  }
  standInFor(constant, *builder.value(Op::Concat, pieces, {{"axis", int64_t{0}}}));
}

} // namespace

void vary(Instance& instance, std::span<Value* const> constants, std::span<const int64_t> symbolicSizes,
          Choices& choices) {
  loosenDims(instance, symbolicSizes, choices);
  for (Value* constant : constants) {
    const bool isComputed = choices.chance(0.35);
    const bool isInput = choices.chance(0.08);
    if (!constant->isLive()) continue;
    if (isInput)
      turnIntoInput(*constant, instance);
    else if (isComputed)
      computeFromShapes(*constant, instance);
  }
}

} // namespace graft::check
