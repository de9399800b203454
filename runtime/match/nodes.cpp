// The tests on nodes, their parameters and their outputs.
#include "graft/shapes.h"
#include "runtime/ir/flags.h"
#include "runtime/ir/opaque.h"
#include "runtime/match/any_operator.h"
#include "runtime/match/attempt.h"
#include "runtime/match/declared.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/traits.h"

#include <algorithm>

namespace graft::match {
namespace {

rewrite::NodeView viewOf(Datum node) { return {*node.op().node, *node.op().written}; }

/// Where a parameter, as the pattern numbers it, is on the node; or the reverse.
ParameterIndex reordered(Datum node, ParameterIndex parameter) {
  return node.isSwapped() && parameter < 2 ? 1 - parameter : parameter;
}

rewrite::ParameterSet reordered(Datum node, uint64_t parameters) {
  const bool differ = ((parameters ^ parameters >> 1) & 1) != 0;
  return node.isSwapped() && differ ? parameters ^ 3 : parameters;
}

/// Before opset 29 Gemm took only matrices, and a rule of that time may count on it.
bool exceedsOlderGemm(const Node& node, int writtenVersion) {
  return node.is(Op::Gemm) && writtenVersion < 29 && node.schema()->sinceVersion >= 29 &&
         Shapes::of(node.graph().model()).rank(*node.input(0)) != 2U;
}

bool haveSameParameters(const OpSchema& a, const OpSchema& b) {
  const auto isSameInput = [](const OperandSchema& x, const OperandSchema& y) {
    return x.name == y.name && x.arity == y.arity && x.typeVariable == y.typeVariable;
  };
  const auto isSameAttribute = [](const AttributeSchema& x, const AttributeSchema& y) {
    return x.name == y.name && x.kind == y.kind && x.required == y.required && x.hasDefault == y.hasDefault;
  };
  return std::ranges::equal(a.inputs, b.inputs, isSameInput) &&
         std::ranges::equal(a.attributes, b.attributes, isSameAttribute);
}

/// Whether the node is read by its own signature, and has no attribute or input that is not `mentioned`.
bool statesOnly(Datum node, uint64_t mentioned) {
  const auto [actual, written] = node.op();
  if (written != actual->schema()) return false;
  const size_t inputCount = std::min(actual->inputs().size(), written->inputs.size());
  if ((~mentioned & ((uint64_t{1} << inputCount) - 1)) != 0) return false;
  return std::ranges::all_of(actual->attributes(), [&](const Attribute& attribute) {
    const AttributeSchema* schema = written->attribute(attribute.name);
    return schema && (mentioned >> (written->inputs.size() + (schema - written->attributes.data())) & 1) != 0;
  });
}

/// The signature to read `node` with, or null if it is not a call of `op`. Both have the same Op.
const OpSchema* signatureFor(Attempt& attempt, const Node& node, const Operator& op) {
  if (op.op == Op::Unknown)
    return namesOperator(node.operatorName(), *op.known) && !foreignAttribute(node, *op.known) ? op.known
                                                                                               : nullptr;
  const OpSchema& actual = *node.schema();
  if (actual.sinceVersion == op.version) return &actual;
  if (exceedsOlderGemm(node, op.version)) return nullptr;
  Attempt::Reading& reading = attempt.readings[static_cast<size_t>(op.op)];
  if (reading.actual != &actual || reading.version != op.version) {
    const bool meansTheSame = meaningSince(op.op, actual.sinceVersion) == meaningSince(op.op, op.version);
    // Most new versions only add types.
    reading = {&actual, meansTheSame && haveSameParameters(actual, op.schema()) ? &actual : &op.schema(),
               op.version, meansTheSame};
  }
  return reading.meansTheSame || attempt.rule()->namesOpsets ? reading.signature : nullptr;
}

/// Makes the producer of `result` part of the match, if it may be.
Datum claim(Attempt& attempt, const Value& result, const OpSchema* written, unsigned flags) {
  Node* node = result.producer();
  const bool isInReach = &node->graph() == &attempt.graph() ||
                         ((flags & InSubgraph) != 0 && attempt.graph().encloses(node->graph()));
  const bool exists = node->isLive() || (node->isDraft() && attempt.onMatch);
  if (!exists || !isInReach || (written && hasDisputedFlag(*node))) return Datum::unknown();
  if (node->id() >= attempt.firstNewId && attempt.isOnce()) return Datum::unknown();
  if ((flags & NamesOutputs) == 0 && !attempt.ignoresOutputs) {
    const auto isUsed = [](const Value* output) { return output && output->isUsed(); };
    if (result.outputIndex() != 0 || std::ranges::any_of(node->outputs().subspan(1), isUsed))
      return Datum::unknown();
  }
  if ((flags & Probe) == 0)
    attempt.claims.emplace_back(node, (flags & Shared) != 0 ? Claim::Role::Shared : Claim::Role::Inner);
  return {attempt.make<MatchedOperator>(node, written), false};
}

/// Out of line, so that a test for the wrong operator, which is the usual one, returns at once.
[[gnu::noinline]] Datum claimAs(Attempt& attempt, const Value& result, const Operator& op, unsigned flags) {
  attempt.read(*result.producer());
  const OpSchema* written = signatureFor(attempt, *result.producer(), op);
  return written ? claim(attempt, result, written, flags) : Datum::unknown();
}

[[gnu::noinline]] Datum inputOf(Attempt& attempt, Datum node, ParameterIndex parameter) {
  if (node.op().written->inputs[parameter].arity == OperandSchema::Arity::Variadic)
    return attempt.neighbours(viewOf(node).readVariadic(parameter));
  const std::optional<Value*> input = viewOf(node).readInput(parameter);
  return input ? Datum(*input) : Datum::unknown();
}

[[gnu::noinline]] Datum attributeOf(Attempt& attempt, Datum node, ParameterIndex parameter) {
  const auto [actual, written] = node.op();
  const AttributeSchema& schema = written->attributes[parameter - written->inputs.size()];
  // Axes and permutations, as they are written, need no conversion.
  if (const Attribute* attribute = written == actual->schema() ? actual->attribute(schema.name) : nullptr) {
    if (const auto* number = attribute->get<int64_t>();
        number && schema.kind == AttributeKind::Int && !holdsElementType(schema))
      return *number;
    if (const auto* numbers = attribute->get<std::vector<int64_t>>();
        numbers && schema.kind == AttributeKind::Ints)
      return attempt.listOf(*numbers);
  }
  return attempt.fromArgument(viewOf(node).read(parameter));
}

} // namespace

const OpSchema& Operator::schema() const { return known ? *known : *findSchema(op, version); }

void Match::select(unsigned rule) {
  Attempt& attempt = Attempt::of(*this);
  attempt.selected.push_back(attempt.ranks[rule]);
}

Datum Match::node(Datum result, const Operator& op, unsigned flags) {
  const Node* node = result.value() ? result.value()->producer() : nullptr;
  return node && node->is(op.op) ? claimAs(Attempt::of(*this), *result.value(), op, flags) : Datum::unknown();
}

Datum Match::anyNode(Datum result, unsigned flags) {
  if (!result.value() || !result.value()->producer()) return Datum::unknown();
  read(*result.value()->producer());
  return claim(Attempt::of(*this), *result.value(), nullptr, flags);
}

Datum Match::parameter(Datum node, unsigned parameter) {
  Attempt& attempt = Attempt::of(*this);
  const MatchedOperator& op = node.op();
  if (!op.written) return operandsOf(attempt, *op.node);
  parameter = reordered(node, parameter);
  if (parameter >= op.written->inputs.size()) return attributeOf(attempt, node, parameter);
  const bool isAsWritten = op.written == op.node->schema() && op.node->input(parameter) &&
                           op.written->inputs[parameter].arity != OperandSchema::Arity::Variadic;
  return isAsWritten ? op.node->input(parameter) : inputOf(attempt, node, parameter);
}

Datum Match::outputs(Datum node) { return Attempt::of(*this).neighbours(node.op().node->outputs()); }

bool Match::othersAreIgnorable(Datum node) {
  return !node.op().written || viewOf(node).foreignParameter().empty();
}

bool Match::othersAreDefault(Datum node, uint64_t mentioned) {
  if (!node.op().written) return !firstStatedAttribute(*node.op().node);
  if (statesOnly(node, reordered(node, mentioned))) return true;
  return !viewOf(node).firstNonDefault(reordered(node, mentioned)) && othersAreIgnorable(node);
}

Datum Match::others(Datum node, uint64_t mentioned) {
  Attempt& attempt = Attempt::of(*this);
  if (!node.op().written) return attributesOf(attempt, *node.op().node);
  const auto rest = viewOf(node).rest(reordered(node, mentioned));
  if (!rest || !othersAreIgnorable(node)) return Datum::unknown();
  const OpSchema& written = *node.op().written;
  return attempt.makeList(rest->size(), [&](size_t index) {
    auto& [name, argument] = (*rest)[index];
    const std::string_view shown =
        node.isSwapped() ? parameterName(written, reordered(node, *findParameter(written, name))) : name;
    const Datum pair[] = {shown, attempt.fromArgument(argument)};
    return Datum(attempt.copy<Datum>(pair));
  });
}

bool Match::claimRoot(Datum result) {
  Attempt& attempt = Attempt::of(*this);
  Node* node = result.value()->producer();
  for (const Claim& claim : attempt.claims)
    if (claim.role == Claim::Role::Root && claim.node == node) return false;
  attempt.claims.emplace_back(node, Claim::Role::Root);
  return true;
}

bool Match::isFirstVisit(Datum value) {
  Attempt& attempt = Attempt::of(*this);
  // The users in one graph say nothing of those in another.
  if (!value.value() || &value.value()->graph() != &attempt.graph()) return true;
  const uint64_t revision = attempt.model().revision();
  const auto [visit, isNew] = attempt.visits.try_emplace({attempt.rule(), value.value()}, revision);
  const bool isFirst = std::exchange(visit->second, revision) != revision || isNew;
  attempt.readUsers(*value.value());
  if (isFirst && attempt.watch) attempt.watch->readForSiblings();
  return isFirst;
}

bool Match::bind(Datum& variable, Datum datum) {
  if (!variable.isUnbound()) return areSame(variable, datum);
  Attempt::of(*this).trail.emplace_back(&variable, Datum());
  variable = datum;
  return true;
}

bool Match::isConstant(Datum value) { return value.value() && value.value()->constant(); }

bool Match::isUnused(Datum outputs) {
  return outputs.value() ? !outputs.value()->isUsed() : std::ranges::all_of(outputs.items(), isUnused);
}

bool Match::hasLength(Datum list, size_t length) {
  return list.is(Datum::Kind::List) && list.items().size() == length;
}

bool Match::hasAtLeast(Datum list, size_t length) {
  return list.is(Datum::Kind::List) && list.items().size() >= length;
}

Datum Match::elements(Datum value, size_t limit) {
  if (!isConstant(value)) return Datum::unknown();
  const Tensor& tensor = *value.value()->constant();
  if (tensor.rank() != 1 || static_cast<size_t>(tensor.elementCount()) > limit) return Datum::unknown();
  return Attempt::of(*this).elementsOf(*value.value());
}

} // namespace graft::match
