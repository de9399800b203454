// Builds an instance by walking a rule's patterns: each pattern passes its constraints to its operands, then
// builds its node from the values that they return. All shapes are static here, and all operands whose
// elements matter are constants; variations.h loosens that afterwards.
//
// After a failure nothing more is built, and every function returns something harmless.
#pragma once

#include "compiler/check/generate/bindings.h"
#include "compiler/check/generate/instance.h"
#include "compiler/check/generate/sampler.h"
#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "runtime/match/attempt.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

namespace graft::check {

/// No value of an instance has more elements.

/// The constraint for a variadic operand, given those that were made before it.
using ConstraintForNext = FunctionRef<Constraint(std::span<Value* const> earlier)>;

/// Operands are made in this order, so that the free ones can adapt to the others.
enum class Freedom : uint8_t { Existing, Computed, Constrained, Free, Constant, Literal };

/// What an operator gives its subgraph, and wants of it.
struct Signature {
  /// Each has a shape, and one element type.
  std::span<const Constraint> inputs;
  std::span<const Constraint> results;
  /// Makes a result of which the pattern says nothing.
  FunctionRef<Value*(size_t index, std::span<Value* const> inputs)> freeResult;
  /// So many inputs are a Loop's counter and condition.
  size_t controls = 0;
};

class Generator {
public:
  Generator(const Subject& subject, const Tape& tape);

  Generation run();

  // Values; generator.cpp. Null after a failure.
  Value* value(const sema::Pattern& pattern, Constraint constraint);
  /// How many operands each child of a variadic pattern will stand for; together `wanted`, if that is
  /// possible.
  std::vector<size_t> planOperands(const sema::Pattern& list, size_t wanted);
  std::vector<Value*> operands(const sema::Pattern& list, std::span<const size_t> plan,
                               ConstraintForNext constraintFor);
  Freedom freedom(const sema::Pattern& pattern) const;

  // Inputs and constants; leaves.cpp.
  Value* leaf(const Constraint& constraint, std::string_view name = {});
  /// Appends a node. It has no outputs if its operands contradict each other.
  std::span<Value* const> append(const OperatorName& name, std::span<Value* const> inputs,
                                 std::vector<Attribute> attributes, size_t outputCount);
  /// Of a tensor, or of a sequence's items. Dims that are not known are guessed.
  Shape shapeOf(const Value* value);
  ElementType typeOf(const Value* value);
  /// A list, or unknown.
  Binding contentsOf(const Value* value);

  // Subgraphs; subgraphs.cpp.
  /// One that `written` matches, if that is not null. Null after a failure.
  Graph* subgraph(const sema::Pattern* written, std::string_view name, const Signature& signature);
  /// The `graph(…) { … }` under names and alternatives, or null.
  const sema::Pattern* graphPatternIn(const sema::Pattern& pattern) const;

  // Attributes, dims and elements; conform.cpp.
  /// What is closest to `proposal` among the things that `pattern` matches. Its names are bound to that.
  Binding conform(const sema::Pattern& pattern, Binding proposal);
  /// Binds the names of `pattern` to what is already there, or fails.
  void observe(const sema::Pattern& pattern, Binding actual);
  /// The length of the list that `pattern` matches, if it says.
  std::optional<size_t> lengthOf(const sema::Pattern& pattern) const;
  void bind(sema::VariableId variable, Binding term);

  /// Blames the decisions that led to `culprits`, and the latest ones.
  void fail(std::span<Value* const> culprits = {});
  bool hasFailed() const { return hasFailed_; }

  template <class Range>
  Binding listOf(const Range& items) {
    return attempt_.listOf(items);
  }
  /// A copy that lives as long as the generator.
  std::string_view kept(std::string_view text) { return attempt_.fromText(text).text(); }
  Graph& graph() const { return instance_.model->graph(); }
  Shapes& shapes() const { return shapes_; }

  Choices choices;
  Sampler sampler;

private:
  /// Where a name gets its value, other than by being a leaf.
  struct Definition {
    const sema::Pattern* pattern = nullptr;
    const sema::MatchClause* clause = nullptr;
  };

  // generator.cpp
  void resolve(const sema::Pattern& pattern, const sema::MatchClause* clause);
  void clause(const sema::MatchClause& match, const Constraint& constraint);
  void define(sema::VariableId variable, const Constraint& constraint);
  Value* named(const sema::Pattern& pattern, Constraint constraint);
  Value* node(const sema::Pattern& pattern, const Constraint& constraint);
  std::span<Value* const> namedNode(const sema::NodePattern& node, const Constraint& constraint);
  std::optional<size_t> knownCount(const sema::Pattern& run) const;
  void repeat(const sema::Pattern& body, std::span<const sema::Capture> captures, size_t count,
              FunctionRef<void(size_t)> make);
  void runOfLeaves(const sema::Pattern& run, size_t count, FunctionRef<Constraint()> nextConstraint,
                   FunctionRef<void(Value*)> add);
  bool judge(const sema::Expr& guard);
  void checkGuards();
  void addOutputs();

  // leaves.cpp
  Value* literal(const sema::Pattern& pattern, const Constraint& constraint);
  Value* list(const sema::Pattern& pattern, const Constraint& constraint);
  Value* sequence(Constraint constraint, std::string_view name);
  void limit(const Shape& shape);
  Value* twin(ElementType type, const Shape& shape);
  ElementType typeFor(const Constraint& constraint);
  Value* constant(const Tensor& tensor, std::string_view name = {});

  // subgraphs.cpp
  void addInputs(Graph& body, const Signature& signature);
  std::vector<Value*> resultsOf(const sema::Pattern* list, const Signature& signature);

  // any_operator.cpp
  std::span<Value* const> anyNode(const sema::NodePattern& node, const Constraint& constraint);
  const OpSchema* chooseOperator(const sema::NodePattern& node);
  std::vector<const sema::Pattern*> spellOut(const sema::Pattern& list, std::span<const size_t> counts,
                                             const Constraint& constraint);

  // conform.cpp
  Binding conformList(const sema::Pattern& pattern, Binding proposal);
  Binding conformName(sema::VariableId variable, Binding proposal);
  std::vector<size_t> shareOut(const sema::Pattern& list, size_t total);
  void constrainType(const sema::Pattern& typed, Constraint& constraint);

  // advice.cpp
  void advise(sema::VariableId variable, Constraint& constraint);
  void followHint(const sema::Hint& hint, Constraint& constraint);
  void followLeads(sema::VariableId variable, Constraint& constraint);
  const sema::Hint* hintFor(sema::VariableId variable, size_t element = 0);
  size_t hintCount(sema::VariableId variable) const;
  Binding contentsOf(const sema::Hint& hint);
  std::optional<Binding> suggestion(sema::VariableId variable, Hint::Aspect aspect);

  const Subject& subject_;
  Instance instance_;
  Shapes& shapes_;
  PassContext context_;
  rewrite::Transaction transaction_;
  match::Attempt attempt_;
  Bindings bindings_;
  /// Where nodes are appended.
  Graph* scope_ = &graph();
  /// What the names of subgraphs are bound to.
  std::deque<Attribute> graphAttributes_;
  /// The operands of any operator that have no pattern of their own, and the values of some.
  std::deque<sema::Pattern> madeUpPatterns_;
  llvm::DenseMap<const sema::Pattern*, Value*> madeOperands_;

  llvm::DenseMap<const sema::Pattern*, const sema::Pattern*> branches_;
  std::vector<Definition> definitions_;
  /// For each variable, the `const` and `: type` patterns around its occurrences.
  std::vector<std::vector<const sema::Pattern*>> annotations_;
  std::vector<const sema::MatchClause*> startedClauses_;
  std::vector<const sema::Expr*> pendingGuards_;

  std::span<const sema::Hint> example_;
  /// For a variable that stands for one element of a list: the list's variable, and which element.
  llvm::DenseMap<sema::VariableId, std::pair<sema::VariableId, size_t>> elementOf_;
  llvm::StringMap<int64_t> exampleSizes_;

  /// Constants that the pattern would accept as inputs too.
  std::vector<Value*> optionalConstants_;
  std::vector<Value*> results_;
  /// Positions among the choices at which variables were bound and values made.
  std::vector<size_t> boundAt_;
  llvm::DenseMap<const Value*, size_t> madeAt_;
  sema::Span current_;
  Generation outcome_;
  bool isObserving_ = false, hasFailed_ = false;
};

} // namespace graft::check
