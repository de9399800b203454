// Checks functions, groups and declared operators.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// How long a chain of definitions may be in which each uses the next.
inline constexpr size_t definitionDepthLimit = 32;

/// Checks a definition other than a pattern, unless that has been done. False if it has an error.
bool checkDefinition(Compilation& compilation, Definition& definition, Span use);

/// Checks the module's definitions that no rule has needed.
void checkRemainingDefinitions(Compilation& compilation, Module& module);

/// The operators that a group or an operator's name stands for. Empty after an error.
std::vector<Operator> resolveOperators(Compilation& compilation, Module& module, const syntax::Node& name);

/// Reports parameters with the same name, and those that have more or less than their kind of item allows.
bool checkParameters(syntax::Messages& messages, const syntax::Item& item);

std::optional<Type> readType(const syntax::Node& written, syntax::Messages& messages);

/// Checks the body of a function or an operator, and adds it to the program. Null if it has an error.
const Function* defineFunction(Compilation& compilation, const Definition& definition,
                               std::span<const Type> parameters, const std::optional<Type>& result);

} // namespace graft::sema
