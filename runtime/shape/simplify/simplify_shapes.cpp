// simplify-shapes: what is known becomes a constant, and the remaining shape arithmetic is done in few nodes.
// Every run that succeeded before gives the same results.
#include "graft/edit.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/shape/load_failures.h"
#include "runtime/shape/simplify/operands.h"
#include "runtime/shape/simplify/rebuild.h"

namespace graft {
namespace shape {
namespace {

/// The facts of `value`, if they give all its elements as numbers, or say that it has none.
const Facts* constantFactsOf(const Value& value, Solver& solver) {
  if (const Facts* contents = contentsOf(value, solver))
    return areStatic(contents->elements) ? contents : nullptr;
  const Facts& facts = solver.require(value);
  const bool isEmpty =
      facts.isTensor() && std::ranges::count(facts.dims, Dim(0)) != 0 && areStatic(facts.dims);
  return isEmpty && bitWidth(facts.elementType) != 0 &&
                 Tensor::byteSizeOf(facts.elementType, *facts.staticShape())
             ? &facts
             : nullptr;
}

class ConstantMaker {
public:
  ConstantMaker(Graph& graph, Tracker& tracker)
      : graph_(graph), tracker_(tracker), solver_(tracker.solver()), forms_(graph, solver_) {}

  size_t run() {
    // Bounds come first and in order, since each may sharpen the shapes that follow.
    for (Node& node : graph_.nodes()) {
      if (node.is(Op::Slice)) replaceBounds(node);
      // In this order each node finds its operands inferred.
      if (node.output()) solver_.require(*node.output());
    }
    // From the end, so that what only fed a new constant is gone before its turn.
    for (Node& node : graph_.reversedNodes()) {
      if (node.is(Op::Constant)) continue;
      replaceResults(node);
      if (node.isLive() && node.input(1) && !node.input(1)->constant()) replaceTarget(node);
    }
    return changes_;
  }

private:
  Value& constant(const Facts& contents) {
    Value*& value = constants_[&contents];
    if (!value || !value->isLive() || value->isGraphOutput()) value = &graph_.constant(tensorOf(contents));
    return *value;
  }

  void replaceResults(Node& node) {
    const size_t before = changes_;
    for (Value* result : node.outputs()) {
      const Facts* contents = result && result->isUsed() ? constantFactsOf(*result, solver_) : nullptr;
      if (!contents) continue;
      Value& known = result->isGraphOutput() ? graph_.constant(tensorOf(*contents)) : constant(*contents);
      const bool gainsNothing =
          node.is(Op::Identity) && node.input(0)->constant() && replacingNeedsIdentity(*result, known);
      const Model& model = graph_.model();
      if (gainsNothing || !model.allowsAbsorbing(*result) || !model.allowsReplacing(*result, known)) continue;
      if (loadFailures_.wouldExpose(*result, *known.constant())) continue;
      replaceAllUses(*result, known);
      ++changes_;
    }
    if (changes_ != before) eraseIfDead(node);
  }

  void replaceOperand(Node& node, size_t position, Dims numbers) {
    Value& old = *node.input(position);
    Value& operand = constant(listOf(solver_.store(), numbers));
    if (loadFailures_.wouldExpose(old, *operand.constant())) return;
    tracker_.editKeepingResults(
        [&] { node.is(Op::Slice) ? node.setInput(position, &operand) : setTarget(node, operand); });
    eraseIfDead(old);
    ++changes_;
  }

  /// Such an operand becomes a constant as it is.
  bool isStatic(const Value& operand) {
    const Facts* contents = contentsOf(operand, solver_);
    return contents && areStatic(contents->elements);
  }

  void replaceTarget(Node& node) {
    if (!(node.is(Op::Reshape) || node.is(Op::Expand)) || isStatic(*node.input(1))) return;
    for (const DimVector& target : forms_.targets(node))
      if (areStatic(target)) return replaceOperand(node, 1, target);
  }

  void replaceBounds(Node& slice) {
    const auto isComputed = [&](size_t position) {
      const Value* bound = slice.input(position);
      return bound && !bound->constant() && solver_.require(*bound).elementType == ElementType::Int64 &&
             !isStatic(*bound);
    };
    const bool startsAreComputed = isComputed(1), endsAreComputed = isComputed(2);
    const auto bounds = startsAreComputed || endsAreComputed ? forms_.bounds(slice) : std::nullopt;
    if (!bounds) return;
    if (startsAreComputed && areStatic(bounds->starts)) replaceOperand(slice, 1, bounds->starts);
    if (endsAreComputed && areStatic(bounds->ends)) replaceOperand(slice, 2, bounds->ends);
    tracker_.catchUp();
  }

  Graph& graph_;
  Tracker& tracker_;
  Solver& solver_;
  OperandForms forms_;
  LoadFailures loadFailures_;
  llvm::DenseMap<const Facts*, Value*> constants_;
  size_t changes_ = 0;
};

size_t simplifyShapes(Model& model, PassContext& /*context*/) {
  // A plan is greedy, so planning from its result can gain a little more.
  constexpr int maxPlans = 8;
  Tracker& tracker = Shapes::of(model).tracker();
  const std::vector<Graph*> graphs = allGraphs(model);
  size_t changes = 0;
  for (Graph* graph : llvm::reverse(graphs)) {
    if (graph->owner() && !graph->owner()->isLive()) continue;
    changes += ConstantMaker(*graph, tracker).run();
    for (int plans = 0; plans < maxPlans && rebuildShapeArithmetic(*graph, tracker); ++plans)
      ++changes;
  }
  return changes;
}

} // namespace
} // namespace shape

PassPtr createSimplifyShapesPass() {
  return makePass({.name = "simplify-shapes",
                   .summary = "Turns shape arithmetic into constants, and computes the rest once.",
                   .idempotent = true},
                  shape::simplifyShapes);
}

} // namespace graft
