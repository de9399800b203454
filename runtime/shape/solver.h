// The table of facts, and inference on demand: asking about a value infers just what it depends on.
#pragma once

#include "runtime/ir/side_table.h"
#include "runtime/shape/inference.h"
#include "runtime/shape/shape_cache.h"

#include <llvm/ADT/DenseSet.h>

namespace graft::shape {

/// What a node's earlier facts are still worth when it is inferred again.
enum class Update : uint8_t {
  /// It computes the same as before, so they hold.
  Refine = 1,
  Replace,
};

class Solver {
public:
  struct Options {
    bool readsInitializers = true;
    /// Asked for the declared type that stands in for a result of unknown rank. May be empty.
    std::function<const Facts*(const Value&)> declaredFacts;
    /// Hears of each node that must fail, in subgraphs and called functions too. May be empty.
    std::function<void(const Node&, const std::string& reason)> onContradiction;
  };

  /// Starts with the shape functions of the model's Shapes, if it has any.
  explicit Solver(const Model& model);

  FactStore& store() { return store_; }

  /// Null if the value has not been inferred.
  const Facts* known(const Value& value) const { return table_.lookup(value); }
  bool isInferred(const Node& node) const;
  const Facts& require(const Value& value) {
    const Facts* facts = known(value);
    return facts ? *facts : inferOnDemand(value);
  }
  /// Infers the node, whether or not that has been done.
  Verdict evaluate(const Node& node, Update update, std::vector<Equality>* equalities = nullptr);
  /// Of an input, an initializer or a draft constant.
  const Facts& sourceFacts(const Value& value);
  /// Of an input of the main graph that has this type.
  const Facts& inputFacts(const Type& type);
  /// Null forgets.
  void assign(const Value& value, const Facts* facts);
  /// assign() for facts that come in part from an equal value, or from an earlier state of the graph.
  void inherit(const Value& value, const Facts& facts, const Facts& inferred);
  void forgetAll();

  /// Infers a subgraph anew from these inputs, and gives its outputs.
  std::vector<const Facts*> inferBody(const Graph& body, std::span<const Facts* const> inputs);
  /// The same for the function that `call` calls, whose own facts stay as they are. Empty past the limits.
  std::vector<const Facts*> inferCallee(const Node& call, std::span<const Facts* const> inputs);
  /// The attribute that a reference stands for, or null if the call has none. Nothing outside a call.
  std::optional<const Attribute*> resolve(const Attribute& reference) const;
  /// Nested calls and loops can cost exponential time. Past a limit, they are no longer looked into closely.
  bool isOverBudget() const { return nestedWork_ > maxNestedWork + 16 * model_.nodeIdLimit(); }

  Options options;
  ShapeRegistry registry;
  /// The values whose earlier facts were changed, each with those facts. The owner empties it.
  std::vector<std::pair<const Value*, const Facts*>> changed;
  /// The values that have been given other facts than inference alone would. The owner empties it.
  std::vector<const Value*> heirs;
  /// The nodes whose shapes ONNX's inference and a runtime disagree on. Some may be gone.
  llvm::DenseSet<const Node*> disputed;
  /// The calls whose facts came from each function's body.
  llvm::DenseMap<const Function*, llvm::DenseSet<const Node*>> callers;

private:
  static constexpr size_t maxCallDepth = 64;
  static constexpr size_t maxNestedWork = 2'000'000;

  const Facts& inferOnDemand(const Value& value);
  void enter(const Graph& graph);
  void inferWithOperands(const Node& root);
  void runShapeFunction(Inference& call);
  Verdict record(const Node& node, FactsSpan results, Update update, uint32_t firstNewAtom);
  /// For inferred facts that are not complete.
  const Facts& withDeclaration(const Value& value, const Facts& inferred, bool isOpaque);
  void forEachComputedValue(const Graph& graph, FunctionRef<void(const Value&)> visit);

  const Model& model_;
  FactStore store_;
  ShapeCache cache_;
  ValueTable<const Facts*> table_;
  NodeTable<uint8_t> isWaiting_;
  /// The calls that are being inferred, outermost first.
  llvm::SmallVector<const Node*> calls_;
  size_t nestedWork_ = 0;
};

} // namespace graft::shape
