#include "compiler/interpret/machine.h"

#include <algorithm>

namespace graft::interpret {

using match::Match;
using plan::Step;
using Kind = Step::Kind;

bool Machine::apply(Datum root) {
  registers_[plan_.root] = root;
  return run(plan_.steps, [] { return true; });
}

Datum Machine::read(const plan::Operand& operand) {
  Datum datum = registers_[operand.base];
  for (const plan::Operand::Access& access : operand.path)
    datum = access.isSlice ? datum.without(access.index, access.fromEnd) : datum[access.index];
  return datum;
}

bool Machine::run(Steps steps, Finish finish) {
  for (size_t index = 0; index < steps.size(); ++index, ++progress_) {
    const Step& step = steps[index];
    if (step.isChoice()) return choose(step, steps.subspan(index + 1), finish);
    if (passes(step)) continue;
    if (onFailure_) onFailure_(*this, step, progress_);
    return false;
  }
  return finish();
}

bool Machine::fill(const Step& step, Datum datum) {
  registers_[step.result] = datum;
  return !datum.isUnknown();
}

bool Machine::passes(const Step& step) {
  const Datum subject = read(step.subject);
  switch (step.kind) {
  case Kind::Parameter: registers_[step.result] = match_.parameter(subject, step.number); return true;
  case Kind::Outputs: return fill(step, match_.outputs(subject));
  case Kind::WithRank: registers_[step.result] = match_.withRank(subject, step.number); return true;
  case Kind::OrZero: registers_[step.result] = match_.orZero(subject); return true;
  case Kind::Node: {
    const sema::NodePattern& node = step.pattern->node;
    const unsigned flags = (step.isShared ? match::Shared : 0) |
                           (node.outputs.empty() ? 0 : match::NamesOutputs) |
                           (step.isInSubgraph ? match::InSubgraph : 0) | (step.isProbe ? match::Probe : 0);
    if (node.op.any) return fill(step, match_.anyNode(subject, flags));
    return fill(step, match_.node(subject, registers_.linkage().operatorOf(node.op), flags));
  }
  case Kind::Rest: return fill(step, match_.others(subject, step.number));
  case Kind::Elements: return fill(step, match_.elements(subject, step.number));
  case Kind::DType: return fill(step, match::builtin::dtype(match_, {subject}));
  case Kind::Shape: return fill(step, match::builtin::shape(match_, {subject}));
  case Kind::GraphInputs: return fill(step, match_.graphInputs(subject));
  case Kind::GraphResults: return fill(step, match_.graphResults(subject));
  case Kind::Bind: return match_.bind(registers_[step.result], subject);
  case Kind::IsPresent: return !subject.isNone();
  case Kind::IsAbsent: return subject.isNone();
  case Kind::IsConstant: return Match::isConstant(subject);
  case Kind::IsLiteral: {
    const Datum literal = datumOf(step.pattern->literal);
    const Datum user = step.user ? registers_[*step.user] : Datum();
    return step.pattern->approximate ? match_.isNear(subject, literal, user)
                                     : match_.isLiteral(subject, literal, user);
  }
  case Kind::IsUnused: return Match::isUnused(subject);
  case Kind::HasLength: return Match::hasLength(subject, step.number);
  case Kind::HasAtLeast: return Match::hasAtLeast(subject, step.number);
  case Kind::OthersAreDefault: return match_.othersAreDefault(subject, step.number);
  case Kind::OthersAreIgnorable: return match_.othersAreIgnorable(subject);
  case Kind::ClaimRoot: return match_.claimRoot(subject);
  case Kind::IsFirstVisit: return match_.isFirstVisit(subject);
  case Kind::GroupBy: return match_.groupBy(registers_.evaluate(*step.expression));
  case Kind::Optional: return passesOptional(step, subject);
  case Kind::Let: registers_[step.result] = Datum(); return true;
  case Kind::Guard: return registers_.evaluate(*step.expression).isTrue();
  case Kind::Replace: return passesReplace(*step.replacement);
  case Kind::Commit: return match_.commit();
  default: return false;
  }
}

bool Machine::passesOptional(const Step& step, Datum subject) {
  if (!subject.isNone()) return run(step.bodies[0], [] { return true; });
  return std::ranges::all_of(
      step.variables, [&](plan::Register variable) { return match_.bind(registers_[variable], subject); });
}

bool Machine::passesReplace(const sema::Replacement& replacement) {
  const Datum target = registers_.evaluate(*replacement.target);
  return target.isNone() ||
         match_.replace(target, registers_.evaluate(*replacement.with), replacement.readsTarget);
}

template <class Choice>
bool Machine::tryEach(Choice&& choice, const Step& step, Steps rest, Finish finish) {
  const unsigned progress = progress_;
  bool hadOption = false;
  while (choice.next()) {
    hadOption = true;
    progress_ = progress;
    if constexpr (std::is_base_of_v<Datum, std::remove_reference_t<Choice>>) registers_[step.result] = choice;
    if (run(rest, finish)) return true;
  }
  if (onFailure_ && !hadOption) onFailure_(*this, step, progress);
  return false;
}

/// Has the recorder keep each way in which `body` matches.
template <class Recorder>
void Machine::record(Recorder& recorder, Steps body, unsigned& farthest) {
  const unsigned progress = progress_;
  run(body, [&] {
    recorder.keep();
    farthest = std::max(farthest, progress_);
    return false;
  });
  progress_ = progress;
}

bool Machine::choose(const Step& step, Steps rest, Finish finish) {
  const Datum subject = read(step.subject);
  unsigned farthest = progress_;
  switch (step.kind) {
  case Kind::EitherOrder: return tryEach(match::EitherOrder(match_, subject), step, rest, finish);
  case Kind::Orders: return tryEach(match::Orders(match_, subject, step.number), step, rest, finish);
  case Kind::ShortestCut:
    return tryEach(match::Cuts(match_, subject, match::Cuts::ShortestHead), step, rest, finish);
  case Kind::LongestCut:
    return tryEach(match::Cuts(match_, subject, match::Cuts::LongestHead), step, rest, finish);
  case Kind::Roots: {
    llvm::SmallVector<Datum, 4> seeds;
    for (const plan::Register variable : step.variables)
      seeds.push_back(registers_[variable]);
    return tryEach(match::Roots(match_, match::Datums(seeds), step.nearest, step.number), step, rest, finish);
  }
  case Kind::Alternatives: {
    match::Alternatives branches(match_);
    for (unsigned branch = 0; branch < step.bodies.size() && branches.tries(branch); ++branch)
      record(branches, step.bodies[branch], farthest);
    progress_ = farthest;
    return tryEach(branches, step, rest, finish);
  }
  default: {
    llvm::SmallVector<match::Repetition::Capture, 4> captures;
    for (const sema::Capture& capture : step.captures)
      captures.push_back({&registers_[capture.element], &registers_[capture.list]});
    const auto source = step.kind == Kind::Each ? match::Repetition::EachItem
                        : step.expression       ? match::Repetition::GroupsOfUsers
                                                : match::Repetition::MatchingUsers;
    match::Repetition item(match_, source, subject, match::Items<match::Repetition::Capture>(captures));
    while (item.nextItem()) {
      registers_[step.result] = item;
      record(item, step.bodies[0], farthest);
    }
    // Where an item fails, that failure says more than any other item's success.
    if (step.kind == Kind::Siblings) progress_ = farthest;
    return tryEach(item, step, rest, finish);
  }
  }
}

} // namespace graft::interpret
