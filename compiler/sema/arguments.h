// Which argument of a call is for which parameter. Patterns and expressions share this.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

struct OperatorArguments {
  /// By ParameterIndex; null if it is not given.
  std::vector<const syntax::Node*> byParameter;
  /// What is given by position for a variadic input; these may be Stars.
  std::vector<const syntax::Node*> variadic;
  /// A Star that stands for the inputs from `spreadFrom` on, of an operator that is not variadic.
  const syntax::Node* spread = nullptr;
  ParameterIndex spreadFrom = 0;
  /// The names after `**`.
  std::vector<const syntax::Node*> rests;
  /// The pseudo-parameter `outputs`.
  const syntax::Node* outputs = nullptr;
  /// Those that have been reported.
  std::vector<const syntax::Node*> refused;
};

/// Also reports required parameters that are missing.
OperatorArguments sortArguments(Body& body, const Operator& op, const syntax::Node& call, bool inPattern);

/// One argument for each parameter of a named pattern or a function, or nothing after an error.
std::optional<std::vector<const syntax::Node*>> sortArguments(Body& body, const syntax::Item& callee,
                                                              const syntax::Node& call);

bool isVariadic(const OpSchema& schema, ParameterIndex parameter);
/// "Gemm(A, B, C?, alpha: float, …)".
std::string signatureOf(const Operator& op);
/// "'alpha' of Gemm".
std::string describeParameter(const Operator& op, ParameterIndex parameter);

} // namespace graft::sema
