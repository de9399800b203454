#include "optimizer/precision/flow.h"

#include "graft/shapes.h"
#include "graft/traversal.h"
#include "optimizer/precision/operators.h"
#include "runtime/ir/side_table.h"
#include "runtime/pass/call_graph.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::precision {
namespace {

Operand inputOf(Node& node, size_t index) { return {node.input(index), &node.graph(), &node, index}; }

Operand outputOf(Graph& graph, size_t index) {
  return {index < graph.outputs().size() ? graph.outputs()[index] : nullptr, &graph, nullptr, index};
}

/// The ports through which values enter a node's bodies, and those through which they leave.
struct Ports {
  std::vector<Unit> entries, exits;
};

Unit port(Node& node, std::initializer_list<Operand> operands, std::initializer_list<Value*> results) {
  return {.kind = Unit::Kind::Port, .node = &node, .operands = operands, .results = results};
}

/// Of a Loop or Scan. The node and its body take the state from input `firstInput` on, and the body gives it
/// from output `firstOutput` on.
Ports portsOfIteration(Node& node, Graph& body, size_t stateCount, size_t firstInput, size_t firstOutput) {
  Ports ports;
  if (body.inputs().size() != node.inputs().size() || firstInput + stateCount > body.inputs().size())
    return ports;
  for (size_t i = 0; i < stateCount; ++i)
    ports.entries.push_back(port(node, {inputOf(node, firstInput + i), outputOf(body, firstOutput + i)},
                                 {body.inputs()[firstInput + i], node.output(i)}));
  for (size_t i = firstInput + stateCount; i < body.inputs().size(); ++i)
    ports.entries.push_back(port(node, {inputOf(node, i)}, {body.inputs()[i]}));
  for (size_t i = stateCount; i < node.outputs().size(); ++i)
    ports.exits.push_back(port(node, {outputOf(body, firstOutput + i)}, {node.output(i)}));
  return ports;
}

Ports portsOfControlFlow(Node& node) {
  const std::vector<Graph*> bodies = node.subgraphs();
  const size_t inputCount = node.inputs().size();
  if (node.is(Op::Loop) && inputCount >= 2) return portsOfIteration(node, *bodies[0], inputCount - 2, 2, 1);
  if (node.is(Op::Scan) && node.schema()->sinceVersion >= 9)
    if (const auto scanned = node.intAttribute("num_scan_inputs"); scanned && *scanned >= 0)
      return portsOfIteration(node, *bodies[0], inputCount - std::min<size_t>(*scanned, inputCount), 0, 0);
  Ports ports;
  if (node.is(Op::If) && bodies.size() == 2)
    for (size_t i = 0; i < node.outputs().size(); ++i)
      ports.exits.push_back(port(node, {outputOf(*bodies[0], i), outputOf(*bodies[1], i)}, {node.output(i)}));
  return ports;
}

Ports portsOfFunction(Graph& body, std::span<Node* const> calls) {
  Ports ports;
  for (const auto [index, parameter] : llvm::enumerate(body.inputs())) {
    Unit& entry = ports.entries.emplace_back(port(*calls[0], {}, {parameter}));
    for (Node* call : calls)
      entry.operands.push_back(inputOf(*call, index));
  }
  for (size_t index = 0; index < body.outputs().size(); ++index) {
    Unit& exit = ports.exits.emplace_back(port(*calls[0], {outputOf(body, index)}, {}));
    for (Node* call : calls)
      exit.results.push_back(call->output(index));
  }
  return ports;
}

class FlowBuilder {
public:
  explicit FlowBuilder(Flow& flow) : flow_(flow), shapes_(Shapes::of(flow.model)) {}

  void run() {
    const std::vector<Value*> declared = declareParameters();
    visit(flow_.model.graph());
    for (Value* parameter : declared)
      parameter->setType(std::nullopt);
  }

private:
  /// Types are inferred in a function's body only from what its parameters declare. So each one that gets the
  /// same type in all calls declares it for now.
  std::vector<Value*> declareParameters() {
    const auto noteCall = [&](Node& node) {
      if (const Function* callee = node.callee()) calls_[callee].push_back(&node);
    };
    CallGraph reached;
    reached.addCallsIn(flow_.model.graph());
    walk(flow_.model, noteCall);
    std::vector<Value*> declared;
    for (const Function* function : llvm::reverse(reached.calleesFirst())) {
      std::vector<Node*>& calls = calls_[function];
      for (const auto [index, parameter] : llvm::enumerate(function->body().inputs())) {
        const auto typeIn = [&](const Node* call) { return tensorType(call->input(index)); };
        if (parameter->type() || calls.empty() || !isKnown(typeIn(calls[0])) ||
            !llvm::all_equal(llvm::map_range(calls, typeIn)))
          continue;
        parameter->setType(Type::tensor(typeIn(calls[0])));
        declared.push_back(parameter);
      }
      // A call that the model never makes is no unit, so its operands could not follow a port.
      const auto isUnreached = [&](const Node* call) {
        return call->graph().function() && !reached.contains(*call->graph().function());
      };
      if (llvm::any_of(calls, isUnreached)) calls.clear();
    }
    return declared;
  }

  ElementType tensorType(const Value* value) {
    return value && shapes_.facts(*value).isTensor() ? shapes_.elementType(*value) : ElementType::Undefined;
  }
  bool hasOldType(const Value* value) { return tensorType(value) == flow_.from; }

  static std::pair<const void*, size_t> keyOf(const Operand& operand) {
    return {operand.user ? static_cast<const void*>(operand.user) : operand.graph, operand.index};
  }

  void add(Unit unit) {
    if (unit.operands.empty() && unit.results.empty()) return;
    for (const Operand& operand : unit.operands)
      claimedOperands_.insert(keyOf(operand));
    for (const Value* result : unit.results)
      isClaimed_[*result] = true;
    flow_.units.push_back(std::move(unit));
  }

  /// Adds to `unit` what has the old type and belongs to no other unit yet.
  void claim(Unit& unit, const Operand& operand) {
    if (hasOldType(operand.value) && !claimedOperands_.contains(keyOf(operand)))
      unit.operands.push_back(operand);
  }
  void claim(Unit& unit, Value* result) {
    if (hasOldType(result) && !isClaimed_.lookup(*result)) unit.results.push_back(result);
  }

  void addPorts(std::span<Unit> ports) {
    for (Unit& each : ports) {
      llvm::erase(each.results, nullptr);
      if (!llvm::all_of(each.operands, [&](const Operand& operand) { return hasOldType(operand.value); }) ||
          !llvm::all_of(each.results, [&](const Value* result) { return hasOldType(result); }))
        continue;
      const OpSchema* schema = each.node->schema();
      if (schema && !schema->outputs.back().allows(flow_.to)) each.keep(Reason::Schema);
      add(std::move(each));
    }
  }

  void visit(Graph& graph) {
    for (Node& node : graph.nodes()) {
      if (node.hasSubgraphs() || node.callee())
        visitBodiesOf(node);
      else if (isReader(node))
        addReader(node);
      else if (!node.is(Op::Constant))
        addComputation(node);
      addRestOf(node);
    }
    if (&graph != &flow_.model.graph()) return;
    for (size_t index = 0; index < graph.outputs().size(); ++index) {
      Unit output{.kind = Unit::Kind::Output};
      claim(output, outputOf(graph, index));
      add(std::move(output));
    }
  }

  void visitBodiesOf(Node& node) {
    std::vector<Graph*> bodies = node.subgraphs();
    Ports ports;
    if (const Function* callee = node.callee(); callee && visited_.insert(callee).second) {
      bodies.push_back(&callee->body());
      if (!calls_[callee].empty()) ports = portsOfFunction(callee->body(), calls_[callee]);
    } else if (!callee) {
      ports = portsOfControlFlow(node);
    }
    addPorts(ports.entries);
    for (Graph* body : bodies)
      visit(*body);
    addPorts(ports.exits);
    for (Graph* body : bodies) {
      Unit border = fixedPartOf(node);
      for (Value* input : body->inputs())
        claim(border, input);
      for (size_t index = 0; index < body->outputs().size(); ++index)
        claim(border, outputOf(*body, index));
      add(std::move(border));
    }
  }

  void addReader(Node& node) {
    Unit unit{.kind = Unit::Kind::Reader, .node = &node};
    claim(unit, inputOf(node, 0));
    if (node.is(Op::Cast)) claim(unit, node.output());
    add(std::move(unit));
  }

  void addComputation(Node& node) {
    Unit unit{.node = &node};
    for (size_t index = 0; index < node.inputs().size(); ++index)
      if (mayConvertInput(node, index, flow_.to)) claim(unit, inputOf(node, index));
    for (Value* result : node.outputs())
      if (result && mayConvertOutput(node, result->outputIndex(), flow_.to)) claim(unit, result);
    if (node.is(Op::ConstantOfShape) && !unit.results.empty())
      if (const Tensor value = fillOf(node))
        unit.operands.push_back({&node.graph().constant(value), &node.graph(), &node, Operand::fill});

    const auto isPlain = [&](const Value* value) { return !value || isKnown(tensorType(value)); };
    const auto follows = [&](const Value* result) {
      return llvm::any_of(unit.operands, [&](const Operand& operand) {
        return operand.index == Operand::fill || sharesType(node, operand.index, result->outputIndex());
      });
    };
    if (worksOnBits(node))
      unit.keep(Reason::Quantized);
    else if (!llvm::all_of(node.inputs(), isPlain) || !llvm::all_of(node.outputs(), isPlain) ||
             !llvm::all_of(unit.results, follows))
      unit.keep(Reason::Opaque);
    add(std::move(unit));
  }

  static Unit fixedPartOf(Node& node) {
    const bool isOpaque = !node.schema() || node.hasReferenceAttribute();
    return {.node = &node,
            .kept = worksOnBits(node) ? Reason::Quantized
                    : isOpaque        ? Reason::Opaque
                                      : Reason::Schema};
  }

  void addRestOf(Node& node) {
    if (node.is(Op::Constant)) return;
    Unit rest = fixedPartOf(node);
    for (size_t index = 0; index < node.inputs().size(); ++index)
      claim(rest, inputOf(node, index));
    for (Value* result : node.outputs())
      claim(rest, result);
    add(std::move(rest));
  }

  Flow& flow_;
  Shapes& shapes_;
  llvm::DenseMap<const Function*, std::vector<Node*>> calls_;
  llvm::DenseSet<const Function*> visited_;
  llvm::DenseSet<std::pair<const void*, size_t>> claimedOperands_;
  ValueTable<uint8_t> isClaimed_;
};

} // namespace

void Operand::set(Value& replacement) {
  value = &replacement;
  if (!user)
    graph->setOutput(index, replacement);
  else if (index == fill)
    user->setAttribute({"value", *replacement.constant()});
  else
    user->setInput(index, &replacement);
}

void Unit::keep(Reason reason) {
  if (kept != Reason::None || !hasChoice()) return;
  if (isForced)
    isAtRisk = true;
  else
    kept = reason;
}

Flow::Flow(Model& model, ElementType from, ElementType to) : model(model), from(from), to(to) {
  FlowBuilder(*this).run();
}

} // namespace graft::precision
