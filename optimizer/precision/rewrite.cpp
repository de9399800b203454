#include "optimizer/precision/rewrite.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/marks.h"
#include "optimizer/precision/operators.h"
#include "runtime/shape/tracker.h"
#include "runtime/support/text.h"

#include <llvm/ADT/MapVector.h>

namespace graft::precision {
namespace {

bool isCastTo(const Node* node, ElementType type) {
  return node && node->is(Op::Cast) && node->output() && node->intAttribute("to") == static_cast<int>(type);
}

/// The node of `graph` that reads the operand or holds its reader. Null for an output of `graph`.
Node* readerIn(const Graph& graph, const Operand& operand) {
  Node* node = operand.user;
  for (const Graph* scope = operand.graph; scope != &graph; scope = scope->parent())
    node = scope->owner();
  return node;
}

class Rewriter {
public:
  explicit Rewriter(Flow& flow) : flow_(flow) {}

  Result<size_t> run() {
    GRAFT_TRY(convertConstants());
    size_t changes = 0;
    for (const Unit& unit : flow_.units) {
      if (!unit.converts() || !unit.hasChoice()) continue;
      convertResults(unit);
      ++changes;
    }
    for (Unit& unit : flow_.units)
      for (Operand& operand : unit.operands)
        if (unit.kind != Unit::Kind::Reader && isConverted_.has(*operand.value) != unit.converts())
          insertCast(unit, operand);
    // The results of ONNX Runtime's operators are known only from their declarations, which no listener
    // follows.
    if (changes != 0) Shapes::of(flow_.model).tracker().solver().forgetAll();
    return changes;
  }

private:
  Status convertConstants() {
    llvm::MapVector<Value*, llvm::SmallVector<Operand*, 2>> readers;
    for (Unit& unit : flow_.units)
      for (Operand& operand : unit.operands)
        if (unit.converts() && unit.kind != Unit::Kind::Reader && operand.constant())
          readers[operand.value].push_back(&operand);
    for (const auto& [constant, operands] : readers) {
      Tensor tensor = *constant->constant();
      if (!fits(*operands.front(), flow_.to)) {
        GRAFT_ASSIGN(tensor,
                     isFloat(flow_.to) ? clamped(tensor, largestOf(flow_.to)) : clampedToInt32(tensor));
      }
      GRAFT_ASSIGN(tensor, converted(tensor, flow_.to));
      replaceConstant(operands, tensor);
      isConverted_.add(*operands.front()->value);
    }
    return {};
  }

  void convertResults(const Unit& unit) {
    if (unit.is(Op::Cast)) unit.node->setAttribute({"to", static_cast<int64_t>(flow_.to)});
    isConverted_.addResultsOf(unit);
    for (Value* result : unit.results)
      redeclare(*result, flow_.to);
  }

  /// A Cast, live or draft, that gives `value` in the type that it does not have.
  Node& findOrCreateCast(Value& value) const {
    const ElementType type = isConverted_.has(value) ? flow_.from : flow_.to;
    for (const Use& use : value.uses())
      if (type == flow_.to && &use.graph() == &value.graph() && isCastTo(use.user(), type))
        return *use.user();
    Node& cast = createCast(value, type);
    // Two Casts in a row would round twice.
    if (const Node* producer = value.producer(); producer && producer->is(Op::Cast) && isReader(*producer))
      cast.setInput(0, producer->input(0));
    return cast;
  }

  /// All uses of a value share one Cast, which stands in the value's own graph before the first of them.
  void insertCast(const Unit& unit, Operand& operand) {
    Value& value = *operand.value;
    Node*& cast = casts_[&value];
    if (!cast) cast = &findOrCreateCast(value);
    Node* reader = readerIn(value.graph(), operand);
    if (cast->isDraft() || (reader && reader->isBefore(*cast))) value.graph().insertBefore(reader, *cast);
    Value& result = *cast->output();
    const bool takesName = unit.kind == Unit::Kind::Output && !isNamedOutput_.has(result);
    operand.set(result);
    if (!takesName) return;
    isNamedOutput_.add(result);
    result.takeName(value);
    result.notes = std::exchange(value.notes, {});
    value.setName(flow_.model.uniqueName(concat(result.name(), '_', nameOf(flow_.to))));
  }

  Flow& flow_;
  Marks isConverted_, isNamedOutput_;
  llvm::DenseMap<const Value*, Node*> casts_;
};

/// The opset for a graph that does not import one, since it holds only calls or other domains' operators.
int64_t opsetOf(const Model& model) {
  constexpr int64_t widelyRun = 17;
  if (model.graph().opset() != 0) return model.graph().opset();
  for (const Function* function : model.functions())
    if (function->body().opset() != 0) return function->body().opset();
  return widelyRun;
}

} // namespace

Result<size_t> convertUnits(Flow& flow) { return Rewriter(flow).run(); }

void removeIdleCasts(Model& model) {
  Shapes& shapes = Shapes::of(model);
  walk(model, [&](Node& node) {
    if (!node.is(Op::Cast) || !node.input(0) || !node.output()) return;
    Value& operand = *node.input(0);
    const ElementType type = shapes.elementType(operand);
    // To an 8-bit float, even such a Cast saturates.
    if (bitWidth(type) > 8 && isCastTo(&node, type) && model.allowsReplacing(*node.output(), operand))
      replaceAllUses(*node.output(), operand);
    eraseIfDead(node);
  });
}

Node& createCast(Value& value, ElementType type) {
  Graph& graph = value.graph();
  if (graph.opset() == 0) graph.importOpset("", opsetOf(graph.model()));
  Value* const operand = &value;
  Node& cast = graph.createNode(Op::Cast, {&operand, 1}, {{"to", static_cast<int64_t>(type)}});
  Value& result = *cast.output();
  result.setName(graph.model().uniqueName(concat(value.name(), '_', nameOf(type))));
  if (value.type()) result.setType(*value.type());
  redeclare(result, type);
  return cast;
}

} // namespace graft::precision
