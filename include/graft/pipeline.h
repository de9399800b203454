// Running passes: one, one after another, or over and over.
#pragma once

#include "graft/pass.h"
#include "graft/pass_context.h"

namespace graft {

/// Runs `pass` between its pre- and postconditions, unless it is skipped, with the logging, statistics,
/// checks, dumps and observers that `context` asks for. Errors name the pass. A model that has training
/// information is left as it is, with a warning.
Result<PassResult> runPass(const Pass& pass, Model& model, PassContext& context);

/// The same, where a functional pass's result takes the place of `model`. Returns the number of changes.
Result<size_t> runPass(const Pass& pass, std::unique_ptr<Model>& model, PassContext& context);

/// An in-place pass from a function that returns its number of changes.
PassPtr makePass(PassInfo info, std::function<Result<size_t>(Model&, PassContext&)> run);

/// Runs `passes` in order.
PassPtr sequence(std::vector<PassPtr> passes, PassInfo info = {.name = "sequence"});

struct RepeatOptions {
  /// The most times that the passes are gone through.
  size_t maxSteps = 8;
  /// Stops as soon as no pass has anything left to do, and leaves out a pass when nothing has changed since
  /// it reached its own fixed point. Otherwise every pass runs in every step.
  bool stopEarly = true;
};

/// Runs `passes` in order, again and again.
PassPtr repeat(std::vector<PassPtr> passes, RepeatOptions options = {}, PassInfo info = {.name = "repeat"});

/// Runs `pass` on a clone, which shares the weights, and so leaves the given model as it is.
PassPtr functional(PassPtr pass);

} // namespace graft
