#include "runtime/shape/solver.h"

#include "graft/traversal.h"
#include "runtime/ir/draft_body.h"
#include "runtime/ir/flags.h"
#include "runtime/ops/record.h"
#include "runtime/pass/dim_names.h"
#include "runtime/shape/inference.h"
#include "runtime/shape/value_info.h"

namespace graft::shape {
namespace {

bool isComplete(const Facts& facts) {
  if (facts.isTensor()) return facts.hasRank && isKnown(facts.elementType);
  return facts.kind != Type::Kind::Unspecified;
}

/// Before opset 7, broadcasting and much else worked otherwise.
bool isOlderThanSupported(const Node& node) {
  constexpr int oldestOpset = 7;
  return node.schema()->sinceVersion < oldestOpset && node.graph().opset() < oldestOpset &&
         findSchema(node.op(), oldestOpset) != node.schema();
}

} // namespace

Solver::Solver(const Model& model) : model_(model) {
  if (const auto* shapes = model.extension<Shapes>()) registry = shapes->registry();
}

bool Solver::isInferred(const Node& node) const {
  return std::ranges::any_of(node.outputs(), [&](const Value* output) { return output && known(*output); });
}

void Solver::assign(const Value& value, const Facts* facts) {
  const Facts* earlier = std::exchange(table_[value], facts);
  if (earlier && earlier != facts && calls_.empty()) changed.emplace_back(&value, earlier);
}

void Solver::inherit(const Value& value, const Facts& facts, const Facts& inferred) {
  assign(value, &facts);
  if (&facts != &inferred) heirs.push_back(&value);
}

void Solver::forgetAll() {
  table_.clear();
  changed.clear();
  heirs.clear();
  callers.clear();
  disputed.clear();
}

const Facts& Solver::sourceFacts(const Value& value) {
  if (const Tensor* tensor = value.constant()) return store_.constant(*tensor, options.readsInitializers);
  if (const SparseTensor* sparse = value.sparseInitializer(); sparse && !value.isGraphInput())
    return store_.tensor(sparse->values.elementType(), DimVector(sparse->dims.begin(), sparse->dims.end()));
  if (!value.type())
    return value.initializer() ? store_.tensor(value.initializer()->elementType()) : FactStore::nothing;
  // Only the main graph's inputs are checked against their declarations when the model runs.
  if (&value.graph() == &model_.graph()) return inputFacts(*value.type());
  return store_.typeOf(store_.declared(*value.type(), {}));
}

const Facts& Solver::inputFacts(const Type& type) { return store_.input(type, trustsDimNames(model_)); }

const Facts& Solver::inferOnDemand(const Value& value) {
  if (value.graph().parent() && !value.constant()) enter(value.graph());
  if (!known(value)) {
    if (!value.producer())
      assign(value, &sourceFacts(value));
    else if (!isWaiting_.lookup(*value.producer()))
      inferWithOperands(*value.producer());
  }
  const Facts* facts = known(value);
  return facts ? *facts : FactStore::nothing;
}

/// A body's inputs get their facts from the node that holds it.
void Solver::enter(const Graph& graph) {
  if (!graph.parent()) return;
  enter(*graph.parent());
  const Node* owner = graph.owner();
  if (owner && !graph.inputs().empty() && !known(*graph.inputs()[0]) && !isWaiting_.lookup(*owner) &&
      !isInferred(*owner))
    inferWithOperands(*owner);
}

void Solver::inferWithOperands(const Node& root) {
  // In a walk in order, nearly every node finds its operands inferred, and needs no stack.
  const auto isAtHand = [&](const Value* input) { return !input || known(*input) || !input->producer(); };
  if (root.op() != Op::Unknown && !root.hasSubgraphs() && !root.graph().parent() &&
      std::ranges::all_of(root.inputs(), isAtHand))
    return void(evaluate(root, Update::Replace));

  // A node is pushed to be opened, and once open it waits for its operands. One that is met while it waits is
  // part of a cycle, and so stays unknown to its user.
  struct Step {
    const Node* node;
    bool isOpen;
  };
  llvm::SmallVector<Step, 16> stack{{&root, false}};
  const auto push = [&](const Value& operand) {
    if (!known(operand) && operand.producer()) stack.push_back({operand.producer(), false});
  };
  while (!stack.empty()) {
    const auto [node, isOpen] = stack.pop_back_val();
    if (isOpen) {
      evaluate(*node, Update::Replace);
      isWaiting_[*node] = false;
    } else if (!isWaiting_.lookup(*node) && (node == &root || !isInferred(*node))) {
      isWaiting_[*node] = true;
      stack.push_back({node, true});
      const size_t firstOperand = stack.size();
      forEachOperand(*node, push);
      std::reverse(stack.begin() + firstOperand, stack.end());
    }
  }
}

void Solver::runShapeFunction(Inference& call) {
  const Node& node = call.node();
  if (node.op() != Op::Unknown) {
    const auto infer = ops::recordOf(node.op()).infer;
    if (node.schema() && !isOlderThanSupported(node) && !hasDisputedFlag(node))
      (infer ? infer : inferWithLibonnx)(call);
  } else if (const ShapeFunction* function =
                 registry.find(node.operatorName().domain, node.operatorName().type)) {
    ShapeQuery query(call);
    (*function)(query);
  } else if (node.callee()) {
    for (const auto [position, facts] : llvm::enumerate(inferCallee(node, call.inputs())))
      call.setFacts(position, *facts);
  } else if (node.schema()) {
    inferWithLibonnx(call);
  } else if (const auto infer = ops::recordOf(node).infer) {
    infer(call);
  }
}

const Facts& Solver::withDeclaration(const Value& value, const Facts& inferred, bool isOpaque) {
  if (!value.type()) return inferred;
  if (const Facts* declared = options.declaredFacts ? options.declaredFacts(value) : nullptr)
    return store_.both(inferred, *declared);
  if (usesValueInfo(model_)) return store_.both(inferred, store_.declared(*value.type(), {}));
  // Nothing else can tell an unknown operator's element types, and no change of size makes them stale.
  return isOpaque ? store_.both(inferred, store_.typeOf(store_.declared(*value.type(), {}))) : inferred;
}

Verdict Solver::record(const Node& node, FactsSpan results, Update update, uint32_t firstNewAtom) {
  Verdict verdict;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    const Value* output = node.output(i);
    if (!output) continue;
    const Facts& inferred =
        isComplete(*results[i]) ? *results[i] : withDeclaration(*output, *results[i], !node.schema());
    const Facts* earlier = update == Update::Refine ? known(*output) : nullptr;
    const Facts& facts =
        store_.nameUnknowns(earlier ? store_.both(inferred, *earlier, firstNewAtom) : inferred);
    if (earlier)
      inherit(*output, facts, inferred);
    else
      assign(*output, &facts);
    if (!isComplete(facts)) verdict.kind = Verdict::Kind::Incomplete;
  }
  return verdict;
}

Verdict Solver::evaluate(const Node& node, Update update, std::vector<Equality>* equalities) {
  llvm::SmallVector<const Facts*, 6> inputs;
  for (const Value* input : node.inputs())
    inputs.push_back(input ? &require(*input) : &FactStore::omitted);
  const uint32_t firstNewAtom = store_.pool.atomCount();
  const bool mayRepeat = !equalities && ShapeCache::applyTo(node);
  if (const FactsSpan results = mayRepeat ? cache_.find(node, inputs) : FactsSpan(); !results.empty())
    return record(node, results, update, firstNewAtom);

  Inference call(*this, node);
  runShapeFunction(call);
  const FactsSpan results = call.finish();
  if (call.isDisputed()) disputed.insert(&node);
  if (options.onContradiction && !call.contradiction().empty())
    options.onContradiction(node, call.contradiction());
  // A new atom may be a size that depends on data, which no other node shares.
  if (mayRepeat && call.contradiction().empty() && !call.isDisputed() &&
      store_.pool.atomCount() == firstNewAtom)
    cache_.add(node, inputs, results);
  const Verdict verdict = record(node, results, update, firstNewAtom);
  if (equalities) equalities->assign(call.equalities().begin(), call.equalities().end());
  return call.contradiction().empty() ? verdict : Verdict{Verdict::Kind::Contradiction, call.contradiction()};
}

void Solver::forEachComputedValue(const Graph& graph, FunctionRef<void(const Value&)> visit) {
  nestedWork_ += graph.nodeCount() + 1;
  for (const Value* input : graph.inputs())
    visit(*input);
  const auto visitNode = [&](const Node& node) {
    for (const Value* output : node.outputs())
      if (output) visit(*output);
    if (node.hasSubgraphs())
      for (const Graph* subgraph : node.subgraphs())
        forEachComputedValue(*subgraph, visit);
  };
  for (const Node& node : graph.nodes())
    visitNode(node);
  for (const Node* draft : draftBodyOf(graph).nodes) {
    ++nestedWork_;
    visitNode(*draft);
  }
}

std::vector<const Facts*> Solver::inferBody(const Graph& body, std::span<const Facts* const> inputs) {
  forEachComputedValue(body, [&](const Value& value) { assign(value, nullptr); });
  for (size_t i = 0; i < body.inputs().size(); ++i) {
    const Value& input = *body.inputs()[i];
    const Facts* facts = i < inputs.size() ? inputs[i] : &FactStore::omitted;
    assign(input, facts == &FactStore::nothing ? &sourceFacts(input) : &store_.nameUnknowns(*facts));
  }
  std::vector<const Facts*> outputs;
  for (const Value* output : body.outputs())
    outputs.push_back(&require(*output));
  return outputs;
}

std::vector<const Facts*> Solver::inferCallee(const Node& call, std::span<const Facts* const> inputs) {
  const Function* callee = call.callee();
  const auto isInCallee = [&](const Node* node) { return node->graph().function() == callee; };
  if (calls_.size() == maxCallDepth || isOverBudget() || isInCallee(&call) ||
      llvm::any_of(calls_, isInCallee))
    return {};
  callers[callee].insert(&call);

  std::vector<std::pair<const Value*, const Facts*>> ownFacts;
  forEachComputedValue(callee->body(),
                       [&](const Value& value) { ownFacts.emplace_back(&value, known(value)); });
  calls_.push_back(&call);
  std::vector<const Facts*> outputs = inferBody(callee->body(), inputs);
  for (const auto& [value, facts] : ownFacts)
    assign(*value, facts);
  calls_.pop_back();
  return outputs;
}

std::optional<const Attribute*> Solver::resolve(const Attribute& reference) const {
  // A call that gives nothing for a parameter leaves it to that function's default.
  const Attribute* attribute = &reference;
  const Attribute* fallback = nullptr;
  for (const Node* call : llvm::reverse(calls_)) {
    const std::string& name = attribute->get<AttributeReference>()->parameter;
    for (const Attribute& parameter : call->callee()->parameters)
      if (parameter.name == name && parameter.kind() != AttributeKind::Undefined) fallback = &parameter;
    attribute = call->attribute(name);
    if (!attribute) return fallback;
    if (!attribute->isReference()) return attribute;
  }
  return std::nullopt;
}

} // namespace graft::shape
