// One node of an instance, while a recipe fills it in.
//
// A recipe proposes something valid for each parameter and is told what the node got, for the pattern may
// want something else, or may not allow the parameter at all. Parameters go by their names and positions in
// the signature that the rule is written against; the node is written in the form of the instance's opset.
#pragma once

#include "compiler/check/generate/generator.h"

namespace graft::check {

class Site {
public:
  Site(Generator& generator, const sema::NodePattern& pattern, const Constraint& constraint);

  Op op() const { return written_.op; }
  const OpSchema& schema() const { return written_; }
  int64_t opset() const { return generator.graph().opset(); }

  /// Makes an input unless it is optional and left out, and returns its shape.
  Shape input(ParameterIndex position, Constraint constraint);
  /// An input of indices or sizes.
  void contents(ParameterIndex position, const Shape& shape, const Ints& proposal);
  Value* inputAt(ParameterIndex position) const {
    return position < inputs_.size() ? inputs_[position].value() : nullptr;
  }
  /// The positions from `0` to `count`, in the order in which to make them.
  std::vector<ParameterIndex> inputOrder(size_t count) const;
  /// Whether the pattern has an operator at this input.
  bool isComputed(ParameterIndex position) const;

  /// Settles the number of variadic operands.
  size_t countOperands(size_t wanted);
  std::vector<Value*> operands(ConstraintForNext constraintFor);

  // Each gives an attribute or an input, and returns what the node means: if it is left out, `usual`, which
  // is by default the schema's default or else `none`.
  Binding parameter(std::string_view name, Binding proposal, Binding usual = {}, Constraint constraint = {});
  int64_t integer(std::string_view name, int64_t proposal, Binding usual = {});
  std::optional<Ints> integers(std::string_view name, const Ints& proposal,
                               const std::optional<Ints>& usual = std::nullopt);
  bool flag(std::string_view name, double probability = 0.5) {
    return integer(name, choices.chance(probability)) != 0;
  }
  std::string_view text(std::string_view name, std::initializer_list<std::string_view> options);

  /// Gives an attribute a subgraph, and returns that. Null after a failure.
  const Graph* subgraph(std::string_view name, const Signature& signature);
  /// How many the pattern prescribes for a subgraph.
  std::optional<size_t> inputCount(std::string_view graph) const { return lengthIn(graph, 0); }
  std::optional<size_t> resultCount(std::string_view graph) const { return lengthIn(graph, 1); }

  /// Whether the pattern lets the node have the parameter, and whether it demands that.
  bool allows(std::string_view name) const;
  bool demands(std::string_view name) const;
  /// The length that the pattern prescribes for a list.
  std::optional<int64_t> length(std::string_view name) const;
  /// Before the parameter is proposed: the node is invalid without it.
  void require(std::string_view name);
  void omit(std::string_view name);
  bool isSettled(ParameterIndex parameter) const { return (settled_ >> parameter & 1) != 0; }

  /// The number of outputs that is closest to `wanted` among those that the pattern matches.
  size_t fittingOutputCount(size_t wanted) const;
  void setOutputCount(size_t count) { outputCount_ = count; }

  /// The outputs, or none after a failure. Commutative operands are shuffled unless it `keepsOrder`.
  std::span<Value* const> build(bool keepsOrder = false);

  Generator& generator;
  Choices& choices;
  Sampler& sampler;
  /// For the node's first output.
  const Constraint constraint;

private:
  enum class Presence : uint8_t { Absent, Usual, Proposed };

  const sema::Slot* slotOf(ParameterIndex parameter) const;
  ParameterSite siteOf(ParameterIndex parameter) const {
    return locateParameter(written_, parameter, *actual_);
  }
  std::optional<size_t> lengthIn(std::string_view graph, size_t part) const;
  bool isRequired(ParameterIndex parameter) const;
  Presence choosePresence(ParameterIndex parameter, Binding usual);
  Binding settle(ParameterIndex parameter, Binding proposal, Binding usual, Constraint constraint);
  Binding makeValue(ParameterIndex parameter, Binding proposal, Constraint constraint);
  bool means(Binding given, Binding usual);
  Binding schemaDefault(ParameterIndex parameter);
  const OperandSchema* operandOf(ParameterIndex parameter) const;
  void narrowTypes(const OperandSchema& operand, Constraint& constraint) const;
  void acceptType(const OperandSchema& operand, Value* value);
  void write(ParameterIndex parameter, Binding given);

  const sema::NodePattern& pattern_;
  const OpSchema& written_;
  const OpSchema* actual_;
  uint64_t settled_ = 0, required_ = 0;
  /// By position in `written_`.
  std::vector<Binding> inputs_;
  std::vector<size_t> operandPlan_;
  llvm::StringMap<ElementType> types_;
  std::vector<Value*> nodeInputs_;
  std::vector<Attribute> attributes_;
  size_t outputCount_ = 0;
};

} // namespace graft::check
