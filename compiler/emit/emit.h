// A plan as C++ that includes nothing but Graft's own headers.
#pragma once

#include "compiler/plan/plan.h"

namespace graft::emit {

struct EmitOptions {
  /// The outputs are NAME.rules.h and NAME.rules.cpp. With several programs, each one's rules go into a file
  /// of their own, NAME.STEM.rules.cpp, so that an edit recompiles little.
  std::string name;
  /// Of all that the header declares. By default NAME_rules.
  std::string cppNamespace;
  /// If not empty, generated code speaks of a source as LABEL/FILENAME rather than by its path.
  std::string label;
};

struct GeneratedFile {
  std::string name;
  std::string text;
};

Result<std::vector<GeneratedFile>> emit(const plan::Plan& plan, const EmitOptions& options);

} // namespace graft::emit
