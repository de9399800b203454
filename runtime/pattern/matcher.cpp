#include "runtime/pattern/matcher.h"

#include "runtime/ir/numbers.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/traits.h"

#include <algorithm>

namespace graft::pattern {
namespace {

using detail::TermData;
using Kind = TermData::Kind;

/// Whether an operand that is no constant gives the result of `user` all the shape that `constant` would.
bool leavesShapeAlone(const Value& constant, const Node* user) {
  if (constant.constant()->rank() == 0) return true;
  if (!user || !hasTrait(user->op(), Trait::Broadcasting)) return false;
  Shapes& shapes = Shapes::of(constant.graph().model());
  return std::ranges::any_of(user->inputs(), [&](const Value* other) {
    const auto shape = other->constant() ? std::nullopt : shapes.shape(*other);
    return shape && proveBroadcastsInto(*shapes.shape(constant), *shape) == Truth::True;
  });
}

bool holdsOnly(const Tensor& tensor, double number) {
  const ElementType type = tensor.elementType();
  const auto bits = encodeLiteral(type, number);
  const auto elements = bits && tensor.elementCount() > 0 ? tensor.toDoubles() : std::nullopt;
  const double rounded = bits && isFloat(type) ? decodeFloat(type, *bits) : number;
  return elements && std::ranges::all_of(*elements, [&](double element) { return element == rounded; });
}

bool matchesLeaf(const TermData& term, const Value& value, const Node* user) {
  const Tensor* constant = value.constant();
  switch (term.kind) {
  case Kind::Any: return true;
  case Kind::AnyConstant: return constant != nullptr;
  case Kind::Number: return constant && leavesShapeAlone(value, user) && holdsOnly(*constant, term.number);
  case Kind::List: return constant && constant->rank() == 1 && constant->toInts() == term.list;
  case Kind::Tensor: return constant && *constant == term.tensor;
  default: return term.value == &value;
  }
}

bool isSame(const Value& a, const Value& b) {
  return &a == &b || (a.constant() && b.constant() && *a.constant() == *b.constant());
}

/// The node's inputs in the places of the term's, if its other parameters and outputs are as the term asks.
std::optional<std::vector<Value*>> operandsOf(const TermData& term, const Node& node) {
  const OpSchema& written = *term.schema;
  const int64_t opset = node.graph().opset();
  if (!node.is(written.op) || opset < 7 ||
      meaningSince(written.op, opset) != meaningSince(written.op, written.sinceVersion) ||
      std::ranges::any_of(
          node.outputs().subspan(1), [](const Value* output) { return output && output->isUsed(); }))
    return std::nullopt;

  const rewrite::NodeView view(node, written);
  rewrite::ParameterSet mentioned = 0;
  for (const Attribute& attribute : term.attributes) {
    const ParameterIndex parameter = *findParameter(written, attribute.name);
    mentioned |= rewrite::ParameterSet{1} << parameter;
    if (!rewrite::provablySame(rewrite::argumentOf(attribute, nullptr, node.graph()), view.read(parameter)))
      return std::nullopt;
  }
  std::vector<Value*> operands;
  for (ParameterIndex parameter = 0; parameter < written.inputs.size(); ++parameter) {
    const bool isVariadic = written.inputs[parameter].arity == OperandSchema::Arity::Variadic;
    const bool isGiven = isVariadic || term.inputs[parameter].data();
    mentioned |= rewrite::ParameterSet{isGiven} << parameter;
    if (isVariadic)
      std::ranges::copy(view.readVariadic(parameter), std::back_inserter(operands));
    else
      operands.push_back(isGiven ? view.readInput(parameter).value_or(nullptr) : nullptr);
  }
  if (operands.size() != term.inputs.size() || !view.foreignParameter().empty() ||
      (!term.ignoresOthers && view.firstNonDefault(mentioned)))
    return std::nullopt;
  return operands;
}

} // namespace

bool Matcher::match(const Term& term, Value* value, const Node* user, bool shared, Continuation then) {
  const TermData* data = term.data();
  if (!data || !value) return !data && !value && then();
  if (data->kind != Kind::Operator && !matchesLeaf(*data, *value, user)) return false;
  if (const auto bound = std::ranges::find(bindings, data, &Match::Binding::term); bound != bindings.end())
    return isSame(*bound->value, *value) && then();

  bindings.push_back({data, value});
  const bool isAccepted = data->kind != Kind::Operator
                              ? then()
                              : value->producer() && value->outputIndex() == 0 &&
                                    (!user || &value->graph() == &user->graph()) &&
                                    matchNode(*data, *value->producer(), shared || data->shared, then);
  bindings.pop_back();
  return isAccepted;
}

bool Matcher::matchNode(const TermData& term, Node& node, bool shared, Continuation then) {
  watch_.read(node);
  auto operands = operandsOf(term, node);
  if (!operands) return false;
  nodes.push_back({&node, shared});
  bool isAccepted = matchInputs(term.inputs, *operands, node, shared, then);
  if (!isAccepted && operands->size() == 2 && hasTrait(node.op(), Trait::Commutative)) {
    std::ranges::reverse(*operands);
    isAccepted = matchInputs(term.inputs, *operands, node, shared, then);
  }
  nodes.pop_back();
  return isAccepted;
}

bool Matcher::matchInputs(std::span<const Term> terms, std::span<Value* const> values, const Node& user,
                          bool shared, Continuation then) {
  if (terms.empty()) return then();
  return match(terms[0], values[0], &user, shared,
               [&] { return matchInputs(terms.subspan(1), values.subspan(1), user, shared, then); });
}

Value* Match::find(const Term& term) const {
  const auto bound = std::ranges::find(bindings_, term.data(), &Binding::term);
  return bound == bindings_.end() ? nullptr : bound->value;
}

const Facts& Match::facts(const Term& term) const {
  const Value& value = (*this)[term];
  return Shapes::of(value.graph().model()).facts(value);
}

} // namespace graft::pattern
