// What graftc and `graft compile` do.
#pragma once

#include "compiler/emit/emit.h"
#include "graft/function_ref.h"

namespace graft::emit {

struct CompileRequest {
  std::vector<std::string> files;
  std::vector<std::string> importPaths;
  /// It is made if need be. A file in it that would not change is not touched.
  std::string outputDirectory;
  /// Without a name, the first file's stem is taken.
  EmitOptions options;
  /// If not empty, receives a Makefile rule that lists all that was read.
  std::string depfile;
};

/// Reports every warning and error. After an error in a file it writes nothing, and returns false.
bool compile(const CompileRequest& request, FunctionRef<void(const Diagnostic&)> report);

/// The plan that compile() would write as C++. Nothing after an error.
std::optional<plan::Plan> loadPlan(const CompileRequest& request,
                                   FunctionRef<void(const Diagnostic&)> report);

} // namespace graft::emit
