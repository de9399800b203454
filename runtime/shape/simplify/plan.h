// A way to compute shape tensors with few nodes, worked out before the graph is touched.
#pragma once

#include "runtime/shape/fact_store.h"

namespace graft::shape {

class ShapePlan {
public:
  using StepId = uint32_t;

  /// A constant, unless it has a value or an operator.
  struct Step {
    /// What it gives. Null for a tensor that is there only to have its shape read.
    const Facts* result = nullptr;
    /// Set from the start for a value that the graph already has.
    Value* value = nullptr;
    Op op = Op::Unknown;
    llvm::SmallVector<StepId, 4> operands;
    std::vector<Attribute> attributes;
    /// Of this step and all before it.
    size_t totalCost = 0;
  };

  /// The cost of a node. Smaller amounts only break ties.
  static constexpr size_t nodeCost = size_t{1} << 20;
  /// The extra cost of reading a tensor's shape. A reader of an inner result can stand in the way of a
  /// fusion, and a tensor that has only readers would otherwise go.
  static size_t readingCost(const Value& tensor);

  ShapePlan(FactStore& store, int64_t opset) : store_(store), opset_(opset) {}

  /// Lets later steps read the shape of `tensor`.
  void addSource(Value& tensor, const Facts& facts);
  /// Facts are compared by address here, so each `result` holds just a type, a shape and contents.
  StepId addExisting(Value& value, const Facts* result);
  StepId addNode(Op op, const Facts& result, std::span<const StepId> operands,
                 std::vector<Attribute> attributes = {});

  /// The step that gives `result` without a new node, if there is one.
  std::optional<StepId> find(const Facts& result);
  /// Adds the steps that give `result` from the sources and from earlier steps. On failure it adds none.
  std::optional<StepId> synthesize(const Facts& result);

  std::span<Step> steps() { return steps_; }
  size_t cost() const { return steps_.empty() ? 0 : steps_.back().totalCost; }
  /// Takes back the later steps.
  void truncate(size_t stepCount);

private:
  struct Source {
    Value* tensor;
    Dims dims;
  };
  /// Some dims of a source, side by side.
  struct Run {
    const Source* source = nullptr;
    size_t start = 0, length = 0;
  };

  StepId add(Step step, size_t cost);
  std::optional<StepId> existing(const Facts& result) const;
  const Facts& factsOf(Dims elements, bool isScalar);
  StepId constant(Dims elements, bool isScalar = false) { return *find(factsOf(elements, isScalar)); }
  std::optional<StepId> single(Dim element, bool isScalar) {
    return synthesize(factsOf({&element, 1}, isScalar));
  }

  using Option = FunctionRef<std::optional<StepId>()>;
  /// Takes the cheapest option that succeeds, and of equals the first.
  std::optional<StepId> cheapest(std::initializer_list<Option> options);

  Run longestRun(Dims elements, bool readsInnerResults) const;
  StepId readShape(const Source& source, size_t start, size_t length);
  std::optional<StepId> fromRun(const Facts& result, bool readsInnerResults);
  std::optional<StepId> gatherFrom(StepId list, const Facts& result);
  std::optional<StepId> fromList(const Facts& result);
  std::optional<StepId> fromWholeShape(const Facts& result);
  std::optional<StepId> fromOtherRank(const Facts& result);
  size_t pieceLength(Dims elements);
  std::optional<StepId> fromPieces(const Facts& result);
  std::optional<StepId> fromArithmetic(const Facts& result);

  FactStore& store_;
  int64_t opset_;
  std::vector<Step> steps_;
  /// It may name steps that have been taken back.
  llvm::DenseMap<const Facts*, StepId> stepGiving_;
  llvm::DenseMap<const Sum*, llvm::SmallVector<StepId, 2>> listsHolding_;
  llvm::DenseMap<const Sum*, llvm::SmallVector<Source, 2>> sources_;
  /// Of the synthesis under way, whose choices would otherwise multiply.
  int depth_ = 0, effort_ = 0;
};

} // namespace graft::shape
