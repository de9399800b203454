#include "runtime/shape/simplify/rebuild.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "runtime/ir/backend.h"
#include "runtime/ir/node_names.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/simplify/operands.h"
#include "runtime/shape/simplify/plan.h"

namespace graft::shape {
namespace {

using StepId = ShapePlan::StepId;

class Rebuilder {
public:
  Rebuilder(Graph& graph, Tracker& tracker)
      : graph_(graph),
        tracker_(tracker),
        solver_(tracker.solver()),
        forms_(graph, solver_),
        plan_(solver_.store(), graph.opset()) {}

  bool run() {
    for (Node& node : graph_.nodes()) {
      const auto holdsElements = [&](const Value* output) { return output && contentsOf(*output, solver_); };
      if (!readers_.contains(&node) && llvm::none_of(node.outputs(), holdsElements)) continue;
      if (absorb(node))
        planForeignUses(node);
      else
        planOperands(node);
    }
    if (plan_.cost() + identityCost_ >= oldCost_ || !suitsBackend()) return false;
    tracker_.editKeepingResults([&] { apply(); });
    return true;
  }

private:
  /// A longer chain is cut, which bounds the recursion.
  static constexpr size_t maxConeSize = 256;

  /// A use of the arithmetic, and how much of the plan must run before it.
  struct Demand {
    Node* node;
    /// Nothing stands for the uses of the node's own result.
    std::optional<size_t> input;
    StepId step;
    size_t stepCount;
    bool isNewTarget = false;
  };

  void addInputsAsSources() {
    for (const Graph* scope = &graph_; scope; scope = scope->parent()) {
      // Each of many small subgraphs must not look at all of many inputs.
      if (scope != &graph_ && scope->inputs().size() > 64 + 8 * graph_.nodeCount()) continue;
      for (Value* input : scope->inputs())
        if (!input->constant()) plan_.addSource(*input, solver_.require(*input));
    }
  }

  /// Takes the node into the arithmetic that is to be replaced, if it is part of it.
  bool absorb(Node& node) {
    const Value* result = node.outputs().size() == 1 ? node.output() : nullptr;
    const Facts* contents = result ? contentsOf(*result, solver_) : nullptr;
    if (!contents || areStatic(contents->elements) || !node.schema() || node.hasSubgraphs() ||
        llvm::is_contained(node.inputs(), nullptr) || !graph_.model().allowsAbsorbing(*result))
      return false;
    size_t coneSize = 1;
    for (const Value* input : node.inputs())
      coneSize += coneSizes_.lookup(input);
    if (coneSize > maxConeSize) return false;
    if (absorbed_.empty()) addInputsAsSources();
    coneSizes_[result] = coneSize;
    absorbed_.push_back(&node);
    for (const Use& use : result->uses())
      readers_.insert(use.user());
    oldCost_ += ShapePlan::nodeCost;

    if (hasTrait(node.op(), Trait::ShapeReader) && !coneSizes_.contains(node.input(0))) {
      Value& tensor = *node.input(0);
      // A tensor that would go is saved once, however many read it.
      const size_t cost = ShapePlan::readingCost(tensor);
      if (cost < ShapePlan::nodeCost || isRead_.insert(&tensor).second) oldCost_ += cost;
      plan_.addSource(tensor, solver_.require(tensor));
    }
    return true;
  }

  /// Synthesizes the value, or where that costs more than computing it did, repeats its node.
  StepId provide(Value& value) {
    const Facts* contents = contentsOf(value, solver_);
    if (!coneSizes_.contains(&value)) return plan_.addExisting(value, nullptr);
    const size_t stepCount = plan_.steps().size(),
                 budget = plan_.cost() + (coneSizes_.lookup(&value) + 1) * ShapePlan::nodeCost;
    if (const std::optional<StepId> step = plan_.synthesize(*contents); step && plan_.cost() < budget)
      return *step;
    plan_.truncate(stepCount);

    const Node& node = *value.producer();
    llvm::SmallVector<StepId> operands;
    for (Value* input : node.inputs())
      operands.push_back(provide(*input));
    return plan_.addNode(node.op(), *contents, operands,
                         {node.attributes().begin(), node.attributes().end()});
  }

  /// Subgraphs and the graph's outputs get the value where it is now.
  void planForeignUses(Node& node) {
    Value& result = *node.output();
    bool hasForeignUse = false;
    for (const Use& use : result.uses())
      hasForeignUse |= use.isGraphOutput() || &use.graph() != &graph_;
    if (!hasForeignUse) return;
    const StepId step = provide(result);
    if (result.isGraphOutput() && (plan_.steps()[step].value || !isOutput_.insert(step).second))
      identityCost_ += ShapePlan::nodeCost;
    demands_.push_back({&node, std::nullopt, step, plan_.steps().size()});
  }

  void planOperands(Node& node) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!node.input(i) || !coneSizes_.contains(node.input(i))) continue;
      const Facts* target = i == 1 ? cheaperTarget(node) : nullptr;
      const StepId step = target ? *plan_.synthesize(*target) : provide(*node.input(i));
      demands_.push_back({&node, i, step, plan_.steps().size(), target != nullptr});
    }
    for (Value* output : node.outputs())
      if (const Facts* contents = output ? contentsOf(*output, solver_) : nullptr;
          contents && !areStatic(contents->elements))
        plan_.addExisting(*output, contents);
  }

  /// Null if the node's own target costs no more than any other.
  const Facts* cheaperTarget(const Node& node) {
    if (plan_.find(*contentsOf(*node.input(1), solver_))) return nullptr;
    const auto targets = forms_.targets(node);
    if (targets.empty()) return nullptr;
    const size_t stepCount = plan_.steps().size();
    provide(*node.input(1));
    size_t bestCost = plan_.cost();
    const Facts* best = nullptr;
    for (const DimVector& elements : targets) {
      plan_.truncate(stepCount);
      const Facts& target = listOf(solver_.store(), elements);
      if (plan_.synthesize(target) && plan_.cost() < bestCost)
        std::tie(best, bestCost) = std::pair(&target, plan_.cost());
    }
    plan_.truncate(stepCount);
    return best;
  }

  /// Builds the plan as drafts, for the target to judge.
  bool suitsBackend() {
    auto* backend = graph_.model().extension<Backend>();
    if (!backend || !backend->isRestrictive()) return true;
    std::vector<Value*> values;
    std::vector<Node*> drafts;
    for (const ShapePlan::Step& step : plan_.steps()) {
      if (step.value || step.op == Op::Unknown) {
        values.push_back(step.value ? step.value : &graph_.constant(tensorOf(*step.result)));
        continue;
      }
      std::vector<Value*> operands;
      for (const StepId operand : step.operands)
        operands.push_back(values[operand]);
      drafts.push_back(&graph_.createNode(step.op, operands, step.attributes));
      tracker_.infer(*drafts.back());
      values.push_back(drafts.back()->output());
    }
    return backend->objectionTo("simplify-shapes", drafts, absorbed_).empty();
  }

  void build(ShapePlan::Step& step, Node& user) {
    if (step.value) return;
    const Builder builder = Builder::before(user);
    std::vector<Value*> operands;
    for (const StepId operand : step.operands)
      operands.push_back(plan_.steps()[operand].value);
    step.value = step.op == Op::Unknown ? builder.constant(tensorOf(*step.result))
                                        : builder.value(step.op, operands, std::move(step.attributes));
    if (step.op != Op::Unknown) nameAfter(*step.value->producer(), user);
  }

  void apply() {
    size_t built = 0;
    for (const Demand& demand : demands_) {
      while (built < demand.stepCount)
        build(plan_.steps()[built++], *demand.node);
      Value& value = *plan_.steps()[demand.step].value;
      if (!demand.input)
        replaceAllUses(*demand.node->output(), value);
      else if (demand.isNewTarget)
        setTarget(*demand.node, value);
      else
        demand.node->setInput(*demand.input, &value);
    }
    for (Node* node : llvm::reverse(absorbed_))
      eraseIfDead(*node);
  }

  Graph& graph_;
  Tracker& tracker_;
  Solver& solver_;
  OperandForms forms_;
  ShapePlan plan_;
  std::vector<Node*> absorbed_;
  /// Of absorbed results.
  llvm::DenseSet<const Node*> readers_;
  /// For each absorbed result, the nodes that compute it, counted as a tree.
  llvm::DenseMap<const Value*, size_t> coneSizes_;
  llvm::DenseSet<const Value*> isRead_;
  llvm::DenseSet<StepId> isOutput_;
  std::vector<Demand> demands_;
  size_t oldCost_ = 0, identityCost_ = 0;
};

} // namespace

const Facts* contentsOf(const Facts& facts, Solver& solver) {
  const ElementType type = facts.elementType;
  if ((type != ElementType::Int64 && type != ElementType::Int32 && type != ElementType::Bool) ||
      facts.elements.empty() || std::ranges::any_of(facts.elements, &Dim::isUnknown))
    return nullptr;
  return facts.positiveSymbols == 0 ? &facts : &solver.store().tensor(type, facts.dims, facts.elements);
}

bool rebuildShapeArithmetic(Graph& graph, Tracker& tracker) { return Rebuilder(graph, tracker).run(); }

} // namespace graft::shape
