// A small model that a rule's pattern describes.
#pragma once

#include "compiler/check/generate/choices.h"
#include "compiler/check/generate/constraint.h"
#include "compiler/check/generate/subject.h"
#include "graft/rule_set.h"

namespace graft::check {

struct Input {
  std::string name;
  ElementType type = ElementType::Undefined;
  /// One on which the model runs, whatever it declares.
  Shape shape;
  /// For each axis, the number of its symbol, or 0 if its size is fixed. Empty if all are.
  std::vector<unsigned> symbols;
  Domain domain = Domain::Any;
  /// The data, if no other would do.
  Tensor fixed;
};

struct Instance {
  std::unique_ptr<Model> model;
  std::vector<Input> inputs;
  uint64_t dataSeed = 0;
  /// The alternative that was taken at each `|`.
  std::vector<const sema::Pattern*> branches;
};

/// What came of a tape: an instance, or how far it got.
struct Generation {
  std::optional<Instance> instance;
  /// The nodes that were built and the guards that held.
  unsigned progress = 0;
  std::vector<ChoiceKey> choices, goals;
  /// Positions in `choices` shortly before which the failure was probably caused.
  std::vector<size_t> suspects;
  /// The pattern or guard at which it failed.
  sema::Span obstacle;
};

Generation generate(const Subject& subject, const Tape& tape);

} // namespace graft::check
