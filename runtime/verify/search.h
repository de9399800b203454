// Looks for made-up inputs on which a model runs, and which together show the most of it.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

/// Offers feeds that suit both models to `tryFeed`, which fails if `model` does not run on one. If it runs on
/// none, the result is the first of those failures. This attaches Shapes to `model`.
Status searchFeeds(const Model& model, const Model& partner, uint64_t seed,
                   FunctionRef<Status(Feed)> tryFeed);

/// The same, but it needs only one feed that runs, and starts with sizes that a model might see in use.
Status findTypicalFeed(const Model& model, const Model& partner, uint64_t seed,
                       FunctionRef<Status(Feed)> tryFeed);

} // namespace graft::verification
