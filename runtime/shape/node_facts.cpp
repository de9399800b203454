#include "runtime/shape/node_facts.h"

#include "runtime/support/axis.h"

namespace graft::shape {

NodeFacts::NodeFacts(const Node& node, FactsOfInput factsOf) : ParameterReader(node.schema()), node_(node) {
  for (size_t position = 0; position < node.inputs().size(); ++position) {
    inputs_.push_back(node.input(position) ? &factsOf(position) : &FactStore::omitted);
    positiveSymbols_ |= inputs_.back()->positiveSymbols;
  }
}

NodeFacts::NodeFacts(const Node& node, Shapes& shapes)
    : NodeFacts(node, [&](size_t position) -> const Facts& { return shapes.facts(*node.input(position)); }) {}

Dim NodeFacts::dim(size_t position, int64_t axis) const {
  const Dims dims = input(position).dims;
  const std::optional<int64_t> found = fromFront(axis, std::ssize(dims));
  return found ? dims[*found] : Dim::unknown();
}

Dim NodeFacts::scalar(size_t position) const {
  const std::optional<Dims> contents = input(position).contents();
  return contents && contents->size() == 1 ? contents->front() : Dim::unknown();
}

std::optional<DimVector> NodeFacts::list(size_t position) const {
  const Facts& facts = input(position);
  if (const std::optional<Dims> contents = facts.contents())
    return DimVector(contents->begin(), contents->end());
  const std::optional<int64_t> length = facts.elementCount().asStatic();
  if (!length || *length > static_cast<int64_t>(maxInferredElements)) return std::nullopt;
  return DimVector(*length, Dim::unknown());
}

std::optional<DimVector> NodeFacts::list(std::string_view name) const {
  if (const std::optional<size_t> position = inputNamed(name)) return list(*position);
  if (!attribute(name)) return std::nullopt;
  const std::span<const int64_t> numbers = integers(name);
  return DimVector(numbers.begin(), numbers.end());
}

std::optional<Ints> NodeFacts::staticList(std::string_view name) const {
  const std::optional<DimVector> dims = list(name);
  if (!dims || !std::ranges::all_of(*dims, &Dim::isStatic)) return std::nullopt;
  Ints numbers;
  for (const Dim dim : *dims)
    numbers.push_back(dim.value());
  return numbers;
}

} // namespace graft::shape
