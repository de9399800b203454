#pragma once

#include "runtime/rewrite/argument.h"
#include "runtime/schema/parameters.h"

namespace graft::rewrite {

/// A set of parameters: bit n stands for ParameterIndex n.
using ParameterSet = uint64_t;

/// A node of any opset, presented with the signature that a rule is written against. Moved parameters and
/// defaults appear as draft constants of the node's graph.
class NodeView {
public:
  /// `written` is a version of the node's operator, or the signature of a declared operator.
  NodeView(const Node& node, const OpSchema& written) : node_(node), written_(written) {}

  /// The parameter, or else its default, or else Absent.
  Argument read(ParameterIndex parameter) const;
  /// read() for an input that is not variadic: null if it is Absent, nothing if it is Unknown.
  std::optional<Value*> readInput(ParameterIndex parameter) const;
  /// read() for a variadic input.
  std::span<Value* const> readVariadic(ParameterIndex parameter) const;
  /// What the parameter would be if the node lacked it.
  Argument defaultOf(ParameterIndex parameter) const;

  /// The first parameter outside `mentioned` that is present and not proven to equal its default.
  std::optional<ParameterIndex> firstNonDefault(ParameterSet mentioned) const;
  /// For `**rest`: the parameters outside `mentioned` that are present. Nothing if one is unknown.
  std::optional<std::vector<NamedArgument>> rest(ParameterSet mentioned) const;
  /// The name of an attribute or input that `written` has no parameter for and that is not at its default, or
  /// "". A node with one matches no pattern, even under `**`.
  std::string_view foreignParameter() const;

  /// Whether the node is a reduction that provably has an axis to reduce.
  bool reducesGivenAxes() const;

private:
  /// Whether leaving out a parameter that is present would provably change nothing.
  bool isRedundant(ParameterIndex parameter) const;
  bool isPresent(ParameterIndex parameter) const;
  Argument readPresent(ParameterIndex parameter) const;
  const OpSchema& actual() const { return node_.schema() ? *node_.schema() : written_; }

  const Node& node_;
  const OpSchema& written_;
};

/// What an absent tensor attribute stands for; see defaultsToZeroTensor().
Tensor zeroTensor();

} // namespace graft::rewrite
