// `adapt-moe`: gives each mixture of experts static shapes, in the form that suits its number of tokens.
#pragma once

#include "graft/pass_registry.h"

namespace graft::llm::experts {

struct Options {
  /// With more than one token, puts each expert behind a Where on "some token chose it".
  bool predicates = true;
  /// In place of the model's own number. That changes its results.
  std::optional<int64_t> expertsPerToken;
};

/// A functional pass, so a failure leaves the model as it was. A model with nothing to convert is a failure.
PassPtr createPass(Options options);

PassRegistration registration();

} // namespace graft::llm::experts
