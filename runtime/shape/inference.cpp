#include "runtime/shape/inference.h"

#include "runtime/shape/solver.h"
#include "runtime/support/axis.h"
#include "runtime/support/text.h"

namespace graft {
namespace shape {
namespace {

/// The first of `inputs` that shares the operand's type and says what it is.
const Facts* typeSource(const OpSchema& schema, const OperandSchema& operand, FactsSpan inputs) {
  for (size_t i = 0; i < inputs.size() && operand.homogeneous; ++i)
    if (const OperandSchema* other = schema.inputAt(i);
        other && other->typeVariable == operand.typeVariable && inputs[i]->isTensor() &&
        isKnown(inputs[i]->elementType))
      return inputs[i];
  return nullptr;
}

} // namespace

std::string mixedTypes(const OpSchema& schema, FactsSpan inputs) {
  for (size_t i = 1; i < inputs.size(); ++i) {
    const OperandSchema* operand = schema.inputAt(i);
    if (!operand || !inputs[i]->isTensor() || !isKnown(inputs[i]->elementType)) continue;
    if (const Facts* source = typeSource(schema, *operand, inputs.first(i));
        source && source->elementType != inputs[i]->elementType)
      return concat("element types ", nameOf(source->elementType), " and ", nameOf(inputs[i]->elementType),
                    " differ");
  }
  return "";
}

Inference::Inference(Solver& solver, const Node& node)
    : NodeFacts(node, [&](size_t position) -> const Facts& { return solver.require(*node.input(position)); }),
      solver_(solver),
      store_(solver.store()) {
  // There is always a first output, so that shape functions need not ask.
  outputs_.assign(std::max<size_t>(node.outputs().size(), 1), &FactStore::nothing);
  if (node.schema()) applySchema(*node.schema());
}

void Inference::applySchema(const OpSchema& schema) {
  contradict(mixedTypes(schema, inputs_));
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const OperandSchema* operand = schema.outputAt(i);
    if (!operand || operand->allowsContainers) continue;
    const Facts* source = typeSource(schema, *operand, inputs_);
    setType(i, source ? source->elementType : operand->fixedType());
  }
}

std::optional<Dims> Inference::shape(size_t position, size_t minRank, size_t maxRank) {
  const Facts& facts = input(position);
  if (!facts.hasRank) return std::nullopt;
  const size_t rank = facts.dims.size();
  if (rank >= minRank && rank <= maxRank) return facts.dims;
  const std::string_view limit = minRank == maxRank ? "" : rank < minRank ? "at least " : "at most ";
  contradict(concat("input ", position, " has rank ", rank, ", but needs ", limit,
                    rank < minRank ? minRank : maxRank));
  return std::nullopt;
}

const Attribute* Inference::attribute(std::string_view name) const {
  const Attribute* found = node_.attribute(name);
  if (!found || !found->isReference()) return found;
  const std::optional<const Attribute*> given = solver_.resolve(*found);
  lacksAttribute_ |= !given;
  return given.value_or(nullptr);
}

std::optional<size_t> Inference::axis(int64_t axis, size_t rank) {
  if (const auto found = fromFront(axis, static_cast<int64_t>(rank))) return *found;
  contradict(concat("axis ", axis, " is out of range for rank ", rank));
  return std::nullopt;
}

std::optional<Ints> Inference::axes(std::optional<Ints> axes, size_t rank) {
  if (!axes) return std::nullopt;
  llvm::SmallVector<bool, 16> isTaken(rank);
  for (int64_t& entry : *axes) {
    const std::optional<size_t> found = axis(entry, rank);
    if (!found || std::exchange(isTaken[*found], true)) return std::nullopt;
    entry = static_cast<int64_t>(*found);
  }
  return axes;
}

Dim Inference::requireEqual(Dim a, Dim b) {
  if (a == b || a.isUnknown() || b.isUnknown()) return simplerOf(a, b);
  const Truth equal = proveEqual(a, b);
  if (equal == Truth::False) contradict(concat("dims ", a.str(), " and ", b.str(), " must be equal"));
  if (equal == Truth::Unknown) equalities_.emplace_back(a, b);
  return simplerOf(a, b);
}

void Inference::broadcast(DimVector& shape, Dims other) {
  if (other.size() > shape.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  Dim* dim = shape.end() - other.size();
  for (const Dim size : other) {
    if (*dim != size && proveEqual(*dim, 1) == Truth::False && proveEqual(size, 1) == Truth::False) {
      if (proveEqual(*dim, size) == Truth::False)
        contradict(concat("dims ", dim->str(), " and ", size.str(), " do not broadcast"));
      *dim = requireEqual(*dim, size);
    } else {
      *dim = broadcastOf(*dim, size);
    }
    ++dim;
  }
}

void Inference::contradict(std::string reason) {
  if (contradiction_.empty()) contradiction_ = std::move(reason);
}

void Inference::setType(size_t position, ElementType type) { setFacts(position, store_.tensor(type)); }

void Inference::setTypeFrom(std::string_view name, ElementType otherwise) {
  // An unknown element type does not spoil the shape.
  const bool lacked = std::exchange(lacksAttribute_, false);
  const int64_t number = integer(name);
  const ElementType type = number == 0 ? otherwise : static_cast<ElementType>(number);
  setType(0, std::exchange(lacksAttribute_, lacked) || !isKnown(type) ? ElementType::Undefined : type);
}

void Inference::set(size_t position, std::optional<Dims> shape, Dims elements) {
  if (position >= outputs_.size()) return;
  for (const Dim dim : shape.value_or(Dims()))
    if (dim.upperBound() < 0) return contradict(concat("the result would have a dim of ", dim.str()));
  outputs_[position] = &store_.intern({.kind = Type::Kind::Tensor,
                                       .hasRank = shape.has_value(),
                                       .elementType = outputType(position),
                                       .dims = shape.value_or(Dims()),
                                       .elements = elements,
                                       .positiveSymbols = positiveSymbols_});
}

void Inference::setFacts(size_t position, const Facts& facts) {
  if (position < outputs_.size()) outputs_[position] = &facts;
}

std::span<const Facts* const> Inference::finish() {
  const bool isSpoilt = lacksAttribute_ || !contradiction_.empty();
  for (const Facts*& output : outputs_) {
    if (isSpoilt) {
      output = &store_.typeOf(*output);
    } else if (output->positiveSymbols != positiveSymbols_ || output == &FactStore::omitted) {
      Facts facts = *output;
      facts.positiveSymbols = positiveSymbols_;
      output = &store_.intern(facts);
    }
  }
  if (isSpoilt) equalities_.clear();
  if (lacksAttribute_) contradiction_.clear();
  return outputs_;
}

} // namespace shape

const Node& ShapeQuery::node() const { return call_.node(); }
const Facts& ShapeQuery::input(size_t position) const { return call_.input(position); }
const Attribute* ShapeQuery::attribute(std::string_view name) const { return call_.attribute(name); }
Dim ShapeQuery::requireEqual(Dim a, Dim b) { return call_.requireEqual(a, b); }
void ShapeQuery::contradict(std::string reason) { call_.contradict(std::move(reason)); }

void ShapeQuery::setOutput(size_t position, ElementType type, std::optional<Dims> shape) {
  call_.setType(position, type);
  call_.set(position, shape);
}

} // namespace graft
