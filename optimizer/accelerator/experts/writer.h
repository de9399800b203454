// Writes a mixture back into the graph, in the form for many tokens or in that for one.
#pragma once

#include "graft/pass_context.h"
#include "optimizer/accelerator/experts/mixture.h"

namespace graft::llm::experts {

/// What both forms share. It remembers which of the old values have an heir for their encoding.
class Writer {
public:
  Writer(const Router& router, PassContext& context);

  /// New nodes go right after the node that makes `value`.
  void moveAfter(const Value& value) { position_ = value.producer()->next(); }
  Emitter emitter() { return {transaction_, graph_, position_}; }
  Value* reshape(Value* value, const Ints& sizes);
  Value* zeros(ElementType type, const Ints& sizes);
  /// The router's choices under these sizes.
  Value* choices(const Ints& sizes) { return reshape(router_.topK().output(1), sizes); }

  /// The result of a program, whose features are on the last axis. `leaf` gives the value of each step that
  /// is no operation. Operations take the encodings of the same steps in all of `twins`.
  Value* run(std::span<const std::shared_ptr<const Program>> twins, FunctionRef<Value*(size_t)> leaf);
  /// The part of `source` that a parameter stands for, in `leading` and then its own axes, inputs first.
  Value* shapeParameter(Value* source, const Step& parameter, Ints leading);
  /// The gates of all tokens for one expert, as a column, and zero where it was not chosen.
  Value* gateColumn(const Step& gate, int64_t expert);

  /// Puts `sum`, with the term's base added, in the place of a term.
  Status replace(const Summand& term, Value* sum);
  void markInherited(const Value& old) { inherited_.insert(&old); }
  /// Erases the old nodes. Fails if that loses an encoding.
  Status finish(const Mixture& mixture);

private:
  Value* operate(const Step& step, const Values& operands);
  Value* gatesByExpert(const Step& gate);

  const Router& router_;
  Graph& graph_;
  rewrite::Transaction transaction_;
  Node* position_ = nullptr;
  /// But for masks that only spell out the choices, and go with the index arithmetic.
  std::vector<const Value*> encoded_;
  llvm::DenseSet<const Value*> inherited_;
  llvm::DenseMap<std::pair<const Value*, int>, Value*> gates_;
};

/// Every expert runs on all tokens. With `predicates`, its result is behind a Where on "some token chose it".
Status writeAllExperts(const Router& router, const Mixture& mixture, bool predicates, PassContext& context);

/// Why the experts cannot run as one stack, or "".
std::string obstacleToStacking(const Router& router, const Mixture& mixture);

/// For one token: the weights are stacked, and only those of the chosen experts are gathered and run.
Status writeChosenExperts(const Router& router, const Mixture& mixture, PassContext& context);

} // namespace graft::llm::experts
