// What the supported releases of ONNX Runtime register for the CPU in the default domain, where that differs
// from ONNX. The runtime itself is not asked, so the answers are the same on every machine.
#pragma once

#include "graft/schema.h"

#include <vector>

namespace graft::standard {

struct OrtRelease {
  struct Version {
    Op op;
    int since;
  };
  struct OwnOperator {
    std::string_view name;
    int lastOpset;
  };

  /// "1.26".
  std::string_view name;
  /// It refuses a model that imports a newer one.
  int lastOpset;
  /// They have no kernel, and no function that expands to operators with kernels.
  std::vector<Version> missing;
  /// Operators that it has at opsets where ONNX does not, such as LayerNormalization before 17.
  std::vector<OwnOperator> ownOperators;

  bool runs(const OpSchema& schema) const;
};

/// Oldest first.
std::span<const OrtRelease> ortReleases();

/// The last opset at which ONNX Runtime has an operator of its own under this name, or 0.
int lastOpsetOfOrtOperator(std::string_view name);

} // namespace graft::standard
