#pragma once

#include "graft/model.h"

namespace graft::rewrite {

/// Attached to a model, it hears where each rewrite begins and ends among the events of a Listener.
class Observer : public Extension {
public:
  /// Before each try, most of which change nothing.
  virtual void beforeTry() = 0;
  virtual void afterRewrite(std::string_view rule) = 0;
};

} // namespace graft::rewrite
