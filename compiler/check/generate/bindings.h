// The variables of a rule while its instance is half built, and its guards over them. This only steers the
// search: whether the rule fires is for the real matcher to say.
#pragma once

#include "compiler/check/generate/constraint.h"
#include "compiler/check/generate/subject.h"

namespace graft::check {

class Bindings {
public:
  Bindings(const Subject& subject, match::Match& match)
      : variables(subject.rule.variables.size()), subject_(subject), match_(match) {}

  /// Of a guard, or of the other side of a hint. Nothing if it cannot be evaluated yet.
  std::optional<Binding> evaluate(const sema::Expr& expr, const Frame* frame = nullptr) const;

  std::vector<Binding> variables;

private:
  Binding valueIn(const Frame* frame, const sema::Expr& expr) const;

  const Subject& subject_;
  match::Match& match_;
};

} // namespace graft::check
