// What a rule may ask about values, shapes and element types.
#include "graft/shapes.h"
#include "runtime/match/attempt.h"
#include "runtime/match/magnitudes.h"
#include "runtime/ops/equation.h"
#include "runtime/support/axis.h"

#include <algorithm>

namespace graft::match::builtin {
namespace {

constexpr Datum unknown = Datum::unknown();

/// Null unless the datum is a value that is known to be a tensor.
const Facts* tensorFacts(Match& match, Datum value) {
  const Facts* facts = value.value() ? &Attempt::of(match).facts(*value.value()) : nullptr;
  return facts && facts->isTensor() ? facts : nullptr;
}

const Facts* rankedFacts(Match& match, Datum value) {
  const Facts* facts = tensorFacts(match, value);
  return facts && facts->hasRank ? facts : nullptr;
}

/// Of some Facts, which outlive the attempt.
Datum listOfDims(Match& match, Dims dims) {
  return Attempt::of(match).makeList(dims.size(), [&](size_t index) {
    const Dim& dim = dims[index];
    return dim.isStatic() ? Datum(dim.value()) : dim.isUnknown() ? unknown : Datum(&dim);
  });
}

llvm::SmallVector<Dim, 8> dimsIn(Datum list) {
  llvm::SmallVector<Dim, 8> dims;
  for (Datum item : list.items())
    dims.push_back(item.dim());
  return dims;
}

/// Null unless it is a constant whose numbers may be taken out of it, which those of an encoded one may not.
const Tensor* readableConstant(Match& match, Datum value) {
  if (!Match::isConstant(value) || !Attempt::of(match).model().allowsAbsorbing(*value.value()))
    return nullptr;
  return value.value()->constant();
}

Datum askOfType(Datum type, bool (*question)(ElementType)) {
  return isKnown(type.elementType()) ? Datum(question(type.elementType())) : unknown;
}

} // namespace

Datum shape(Match& match, Datums operands) {
  const Facts* facts = rankedFacts(match, operands[0]);
  return facts ? listOfDims(match, facts->dims) : unknown;
}

Datum rank(Match& match, Datums operands) {
  const Facts* facts = rankedFacts(match, operands[0]);
  return facts ? Datum(static_cast<int64_t>(facts->dims.size())) : unknown;
}

Datum numel(Match& match, Datums operands) {
  const Facts* facts = rankedFacts(match, operands[0]);
  return facts ? Attempt::of(match).fromDim(facts->elementCount()) : unknown;
}

Datum dtype(Match& match, Datums operands) {
  const Facts* facts = tensorFacts(match, operands[0]);
  return facts ? Datum(facts->elementType) : unknown;
}

Datum isConst(Match& /*match*/, Datums operands) {
  return operands[0].value() ? Datum(Match::isConstant(operands[0])) : unknown;
}

Datum isInput(Match& /*match*/, Datums operands) {
  const Value* value = operands[0].value();
  return value ? Datum(value->isGraphInput() && !value->constant()) : unknown;
}

Datum isOutput(Match& match, Datums operands) {
  const Value* value = operands[0].value();
  if (!value) return unknown;
  Attempt::of(match).readUsers(*value);
  return value->isGraphOutput();
}

Datum uses(Match& match, Datums operands) {
  const Value* value = operands[0].value();
  if (!value) return unknown;
  Attempt::of(match).readUsers(*value);
  return static_cast<int64_t>(value->useCount());
}

Datum producer(Match& match, Datums operands) {
  const Value* value = operands[0].value();
  if (!value) return unknown;
  if (!value->producer() || value->constant()) return "";
  const OperatorName& name = value->producer()->operatorName();
  return name.domain.empty() ? Datum(name.type) : Attempt::of(match).fromText(name.str());
}

Datum users(Match& match, Datums operands) {
  const Value* value = operands[0].value();
  if (!value) return unknown;
  if (!Attempt::of(match).spendNeighbours(value->useCount())) return unknown;
  Attempt::of(match).readUsers(*value);
  llvm::SmallVector<const Node*, 8> nodes;
  for (const Use& use : value->uses())
    if (const Node* node = use.userIn(value->graph()); node && firstResultOf(*node)) nodes.push_back(node);
  std::ranges::sort(nodes, [](const Node* a, const Node* b) { return a->isBefore(*b); });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  for (const Node* node : nodes)
    match.read(*node);
  return Attempt::of(match).makeList(nodes.size(),
                                     [&](size_t index) { return firstResultOf(*nodes[index]); });
}

Datum einsumLabels(Match& match, Datums operands) {
  const Datum term = operands[2];
  if (!operands[0].is(Datum::Kind::String) || !operands[1].is(Datum::Kind::List) || !term.isIntegral())
    return unknown;
  llvm::SmallVector<size_t> ranks;
  for (Datum operand : operands[1].items()) {
    const Facts* facts = rankedFacts(match, operand);
    if (!facts) return unknown;
    ranks.push_back(facts->dims.size());
  }
  const std::optional<ops::Equation> equation = ops::Equation::parse(operands[0].text(), ranks);
  const auto position = static_cast<size_t>(term.integer());
  if (!equation || position > ranks.size()) return unknown;
  const ops::Labels& labels = position < ranks.size() ? equation->operands[position] : equation->result;
  return Attempt::of(match).makeList(labels.size(), [&](size_t axis) { return int64_t{labels[axis]}; });
}

Datum opset(Match& match, Datums /*operands*/) { return Attempt::of(match).graph().opset(); }

Datum ints(Match& match, Datums operands) {
  const Tensor* tensor = readableConstant(match, operands[0]);
  if (!tensor || graft::isFloat(tensor->elementType())) return unknown;
  const Datum elements = Attempt::of(match).elementsOf(*operands[0].value());
  return graft::isInteger(tensor->elementType()) ? elements : toInt(match, {elements});
}

Datum floats(Match& match, Datums operands) {
  const Tensor* tensor = readableConstant(match, operands[0]);
  if (!tensor) return unknown;
  const Datum elements = Attempt::of(match).elementsOf(*operands[0].value());
  return graft::isFloat(tensor->elementType()) ? elements : toFloat(match, {elements});
}

Datum magnitudes(Match& match, Datums operands) {
  const Tensor* tensor = readableConstant(match, operands[0]);
  if (!tensor) return unknown;
  const std::optional<Magnitudes> found = Attempt::of(match).digested(
      *operands[0].value(), &Attempt::Digest::magnitudes, [&] { return magnitudesOf(*tensor); });
  return found ? Attempt::of(match).listOf(std::array{found->least, found->greatest}) : unknown;
}

Datum scalar(Match& match, Datums operands) {
  const Tensor* tensor = readableConstant(match, operands[0]);
  if (!tensor || tensor->elementCount() != 1) return unknown;
  const Datum element = Attempt::of(match).firstElement(*operands[0].value());
  if (element.isIntegral()) return element.integer();
  return element.isNumber() ? element : unknown;
}

Datum dims(Match& match, Datums operands) {
  if (Match::isConstant(operands[0])) return ints(match, operands);
  const Facts* facts = tensorFacts(match, operands[0]);
  const std::optional<Dims> contents = facts ? facts->contents() : std::nullopt;
  return contents ? listOfDims(match, *contents) : unknown;
}

Datum axis(Match& match, Datums operands) {
  const Datum count = rank(match, {operands[1]});
  if (!operands[0].isIntegral() || count.isUnknown()) return unknown;
  const std::optional<int64_t> found = fromFront(operands[0].integer(), count.integer());
  return found ? Datum(*found) : unknown;
}

Datum tensor(Match& match, Datums operands) {
  Value* constant = makeConstant(Attempt::of(match), operands[0], operands[1].elementType());
  return constant ? Datum(constant) : unknown;
}

Datum fold(Match& match, Datums operands) {
  Attempt& attempt = Attempt::of(match);
  const Datum subject = operands[0];
  if (subject.is(Datum::Kind::List))
    return attempt.makeList(subject.items().size(),
                            [&](size_t index) { return fold(match, {subject.items()[index]}); });
  if (!subject.value()) return subject;
  if (Value* constant = attempt.transaction().fold(*subject.value())) return constant;
  attempt.noteRefusal();
  return unknown;
}

Datum broadcastsInto(Match& /*match*/, Datums operands) {
  if (!operands[0].is(Datum::Kind::List)) return unknown;
  // A scalar broadcasts into any shape, known or not.
  if (operands[0].items().empty()) return true;
  if (!operands[1].is(Datum::Kind::List)) return unknown;
  const Truth truth = proveBroadcastsInto(dimsIn(operands[0]), dimsIn(operands[1]));
  return truth == Truth::Unknown ? unknown : Datum(truth == Truth::True);
}

Datum isStatic(Match& match, Datums operands) {
  const Datum subject = operands[0];
  if (subject.isIntegral() || subject.is(Datum::Kind::Symbolic)) return subject.isIntegral();
  ListBuilder answers(match);
  for (Datum item : answers.over(subject))
    answers.add(isStatic(match, {item}));
  return all(match, {answers.finish()});
}

Datum isPositive(Match& match, Datums operands) {
  const Dim size = operands[0].dim();
  return Attempt::of(match).isPositive(size) ? Datum(true) : size.isStatic() ? Datum(false) : unknown;
}

Datum isFloat(Match& /*match*/, Datums operands) { return askOfType(operands[0], graft::isFloat); }
Datum isInteger(Match& /*match*/, Datums operands) { return askOfType(operands[0], graft::isInteger); }

Datum isSigned(Match& /*match*/, Datums operands) {
  return askOfType(operands[0], [](ElementType type) {
    return isSignedInteger(type) || (graft::isFloat(type) && type != ElementType::Float8E8M0);
  });
}

Datum bitWidth(Match& /*match*/, Datums operands) {
  const unsigned bits = graft::bitWidth(operands[0].elementType());
  return bits == 0 ? unknown : Datum(int64_t{bits});
}

Datum lossless(Match& /*match*/, Datums operands) {
  const ElementType from = operands[0].elementType();
  const ElementType to = operands[1].elementType();
  return isKnown(from) && isKnown(to) ? Datum(isLosslessCast(from, to)) : unknown;
}

} // namespace graft::match::builtin
