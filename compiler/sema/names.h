// What a called name stands for: a file's own definition, else an imported one, else ONNX's or a built-in.
#pragma once

#include "compiler/sema/builtins.h"
#include "compiler/sema/compilation.h"

namespace graft::sema {

/// At most one is set. None is after an error, which has been reported.
struct Callee {
  Operator op;
  /// A pattern, a function or a group.
  Definition* definition = nullptr;
  const BuiltinFunction* builtin = nullptr;
};

/// A name of several tokens, such as `com.acme`, without the white space and comments between them.
std::string spellingOf(Span name);
/// Without quotes.
std::string domainName(Span domain);
/// "Relu", "com.acme::Gate".
std::string qualifiedName(Span domain, Span name);
std::string qualifiedName(const OpSchema& schema);

/// Null if the operator does not exist at `opset` of the default domain. Other domains have their newest
/// version.
const OpSchema* onnxOperator(std::string_view domain, std::string_view name, int opset);
/// The opsets from oldestOpset up that have the operator.
OpsetSet opsetsWith(const OpSchema& schema);

/// Whether the file or one of its imports defines the name.
bool isDefined(Module& module, const std::string& name);

/// `name` is a Name or a Call.
Callee resolveCallee(Compilation& compilation, Module& module, const syntax::Node& name);

} // namespace graft::sema
