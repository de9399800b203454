// Which values reach a step: an operator such as Floor, at which the last bit of an operand can be worth 1.
// `Floor(41 / 41)` is 1, and `Floor(41 * (1 / 41))` is 0.
#pragma once

#include "graft/model.h"

#include <vector>

namespace graft::match {

/// Marks the values from which a step is reached through elementwise operators and moves of data, and follows
/// the model's changes. A value is marked once and stays marked, so all the work is linear in the model.
class StepTracker final : private Listener {
public:
  explicit StepTracker(Model& model);
  StepTracker(const StepTracker&) = delete;
  ~StepTracker() override;

  /// A step that `value` reaches, or did earlier; else null.
  const Node* stepAfter(const Value& value) const {
    return value.id() < steps_.size() ? steps_[value.id()] : nullptr;
  }

private:
  void nodeInserted(Node& node) override;
  void useChanged(Use& use, Value* previous) override;
  void mark(const Value* value, const Node& step);

  Model& model_;
  /// By value id.
  std::vector<const Node*> steps_;
};

} // namespace graft::match
