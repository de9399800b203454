// Cutting a piece out of a model.
#pragma once

#include "graft/model.h"

#include <functional>

namespace graft {

struct ExtractOptions {
  /// Values of the main graph that become the inputs. If there are none, the model's own inputs serve, as far
  /// as they are needed.
  std::vector<std::string> from;
  /// Values of the main graph that become the outputs. If there are none, the model's own outputs serve.
  std::vector<std::string> to;
  /// Asked about a new input or output that has no declared type.
  std::function<std::optional<Type>(const Value&)> typeOf;
};

/// A model that computes `to` from `from`, with the initializers and functions that it needs, whose weights
/// it shares. An unknown name, and an input that is needed but not listed, are errors.
Result<std::unique_ptr<Model>> extract(const Model& model, const ExtractOptions& options);

} // namespace graft
