// What the generated files call one another's parts, and the writers of those parts.
#pragma once

#include "compiler/emit/emit.h"
#include "compiler/emit/expressions.h"

namespace graft::emit {

/// One program's rules, functions and operators.
struct Unit {
  const sema::Program* program;
  /// Its source, as generated code speaks of it.
  std::string label;
  std::string stem;
  /// Its namespace, inside `generated`.
  std::string scope;
  Globals globals = Globals();
  /// With the names of their functions.
  std::vector<std::pair<const plan::RulePlan*, std::string>> rules;
};

struct Layout {
  const plan::Plan& plan;
  std::string cppNamespace;
  std::vector<Unit> units;
  /// One of each name.
  std::vector<const sema::Function*> natives;
  /// For each set, the function that gives it.
  std::vector<std::string> setFunctions;
};

/// The declarations for the user.
void writeHeader(Code& code, const Layout& layout);
/// The decision trees and the tables, in the namespace `generated`.
void writeTables(Code& code, const Layout& layout);
/// The definitions of what the header declares.
void writeEntryPoints(Code& code, const Layout& layout);

} // namespace graft::emit
