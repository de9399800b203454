// `resize`: gives a decoder of fixed size another sequence or context length.
#pragma once

#include "graft/pass_registry.h"
#include "optimizer/accelerator/resize/seeds.h"

#include <map>

namespace graft::llm::resize {

struct Options {
  /// One that is not given stays.
  std::optional<int64_t> seq, context;
  /// These go before the defaults.
  std::vector<Seed> seeds;

  /// Whether any model could be resized so.
  Status check() const;
};

/// What a resize found out.
struct Findings {
  /// Nothing if the model's lengths were not fixed.
  std::optional<Lengths> before;
  Lengths after;
  /// Of the inputs and outputs, by name, but for those with an axis that has none of the roles.
  std::map<std::string, std::vector<Role>, std::less<>> roles;
  bool takesPositions = false;
};

/// A functional pass, so a failure leaves the model as it was.
PassPtr createPass(Options options);

PassRegistration registration();

} // namespace graft::llm::resize
