#pragma once

#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "runtime/match/attempt.h"

namespace graft::match {

/// A declared operator's body, built for one call in a model of its own, where nothing is known of the inputs
/// but what addInput() says. Declared operators in it give way to their own bodies.
class Instance {
public:
  enum class Attributes : uint8_t {
    ByValue,
    /// The body refers to them as a function does. That fails if it computes with them.
    ByReference,
  };

  explicit Instance(const Node& call);

  /// For each of the call's inputs in turn. With `constant`, the body may read its numbers.
  void addInput(const Facts& facts, const Tensor* constant = nullptr);
  bool build(const DeclaredOperator& declared, std::vector<Attribute> attributes, Attributes how);

  /// The first step of build(). After it, expressions can be evaluated over the call's parameters.
  Attempt& begin(const OpSchema& schema, std::vector<Attribute> attributes);
  Datum parameter(unsigned index) { return attempt_.parameter({&matched_, false}, index); }

  int64_t opset() const { return model_.graph().opset(); }
  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> results() const { return results_; }
  /// The nodes that the results need, in order.
  std::vector<const Node*> nodes() const;
  /// Sets the query's outputs, in the dims that addInput() was given.
  void describeResults(ShapeQuery& query);

private:
  Type typeOf(const Facts& facts);
  Dim outerDim(Dim dim) const;

  const Node& call_;
  Model model_;
  PassContext context_;
  rewrite::Transaction transaction_;
  Attempt attempt_;
  MatchedOperator matched_{};
  std::vector<Value*> inputs_, results_;
  std::vector<Attribute> references_;
  /// The call's dims that are not static.
  std::vector<Dim> symbols_;
};

/// While an Instance is built: a value of element type `type` that holds the attribute that `reference`
/// stands for. Null unless that is a number or a list of them.
Value* readReference(Attempt& attempt, const Attribute& reference, ElementType type);

} // namespace graft::match
