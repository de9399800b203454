// The variables of a rule while its instance is half built, and its guards over them. This only steers the
// search: whether the rule fires is for the real matcher to say.
#pragma once

#include "compiler/check/generate/subject.h"
#include "compiler/check/generate/wish.h"

namespace graft::check {

class Bindings {
public:
  Bindings(const Subject& subject, match::Match& match)
      : variables(subject.rule.variables.size()), subject_(subject), match_(match) {}

  /// Of a guard, or of the other side of a lead. Nothing if it cannot be evaluated yet.
  std::optional<Term> evaluate(const sema::Expr& expr, const Frame* frame = nullptr) const;

  std::vector<Term> variables;

private:
  Term valueIn(const Frame* frame, const sema::Expr& expr) const;

  const Subject& subject_;
  match::Match& match_;
};

} // namespace graft::check
