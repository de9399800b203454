// The operator behind a Tap.
#pragma once

#include "runtime/ort/library.h"
#include "runtime/ort/session.h"

namespace graft::ort {

/// Must outlive the sessions that it is added to.
class TapOperator : OrtCustomOp {
public:
  explicit TapOperator(Tap tap);
  TapOperator(const TapOperator&) = delete;

  Status addTo(OrtSessionOptions& options);

private:
  Tap tap_;
  Owned<OrtCustomOpDomain> domain_;
};

} // namespace graft::ort
