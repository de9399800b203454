// Finds instances on which a rule fires. From a fresh tape, or from a variation of one that fired, it redraws
// the choices that are most likely at fault and keeps each change that gets the generator no less far.
#pragma once

#include "compiler/check/generate/instance.h"
#include "runtime/verify/random.h"

#include <llvm/ADT/DenseSet.h>

namespace graft::check {

/// An instance, and what the rule made of it.
struct Case {
  Tape tape;
  std::vector<ChoiceKey> choices, goals;
  Instance instance;
  std::unique_ptr<Model> rewritten;
  /// Why the rule is wrong even without running anything: its replacement is ill-formed.
  std::string fault;
};

/// Nothing unless the tape gives an instance that the rule acts on.
std::optional<Case> caseOf(const Subject& subject, const Tape& tape);
/// The same for an instance that no tape gives.
std::optional<Case> caseOf(const Subject& subject, Instance instance);

/// Whether `rules` make the same of the case's instance as the subject did.
bool actsAlike(const RuleSet& rules, const Subject& subject, const Case& found);

class Search {
public:
  Search(const Subject& subject, uint64_t seed) : subject_(subject), random_(seed) {}

  /// One that has not come before, or nothing once `limit` instances have been generated in all.
  std::optional<Case> next(uint64_t limit);
  /// Makes a case a starting point for later ones.
  void keep(const Case& found);

  /// What stopped the attempts that got furthest.
  std::optional<Diagnostic> obstacle() const;

private:
  struct Start {
    Tape tape;
    std::vector<ChoiceKey> choices, goals;
  };

  Tape variation();
  std::optional<Case> climb(Tape tape, unsigned patience);
  void redraw(Tape& tape, const Generation& generation);
  bool isNew(const Case& found);

  const Subject& subject_;
  verification::Random random_;
  std::vector<Start> starts_;
  llvm::DenseSet<uint64_t> seen_;
  uint64_t freshAttempts_ = 0, variedAttempts_ = 0, attempts_ = 0;
  unsigned bestProgress_ = 0;
  sema::Span obstacle_;
  std::string refusal_;
};

} // namespace graft::check
