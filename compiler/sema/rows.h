// Expands a rule's `for`s.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

struct Row {
  Scope scope;
  /// "Op = Add, unit = 0".
  std::string label;
  /// It holds a member of a standard group, and is left out if the rule does not fit that operator.
  bool isOptional = false;
};

/// One for each combination of the rule's `for`s, so one if it has none. None after an error.
std::vector<Row> expandRows(Compilation& compilation, Module& module, const syntax::Item& rule);

} // namespace graft::sema
