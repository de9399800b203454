#include "compiler/check/generate/search.h"

#include "compiler/check/generate/misfits.h"
#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/pass_context.h"
#include "runtime/match/run.h"
#include "runtime/support/text.h"

#include <llvm/Support/xxhash.h>

namespace graft::check {
namespace {

using rewrite::Refusal;

/// Steps without progress after which a climb is given up.
constexpr unsigned freshPatience = 60, variedPatience = 12;

Result<size_t> rewriteOnce(const RuleSet& rules, Model& model,
                           FunctionRef<void(const RuleInfo&, const Refusal&)> onRefusal) {
  PassContext context({.fastMath = true, .maxRewrites = 1, .params = match::paramsOf(model)});
  return match::runRules(rules, model, context, {.once = true, .onRefusal = onRefusal});
}

/// Applies the rule once to `changed`, which is the same as the instance that `again` gives, and takes it if
/// the result is valid. `refusal` gets the reason for a rewrite that is dropped.
std::optional<Case> apply(const Subject& subject, std::unique_ptr<Model>& changed, FunctionRef<Case()> again,
                          std::string& refusal) {
  std::string fault;
  const auto onRefusal = [&](const RuleInfo&, const Refusal& refused) {
    if (refused.kind == Refusal::Kind::Contradiction)
      fault = concat("the replacement is ill-formed: ", refused.reason);
    else if (refused.kind != Refusal::Kind::SharedResult || refusal.empty())
      refusal = refused.reason;
  };
  Model& model = *changed;
  const Result<size_t> rewrites = rewriteOnce(subject.alone, model, onRefusal);
  if (!rewrites) fault = rewrites.error().message;
  if (fault.empty() && *rewrites == 0) return std::nullopt;
  if (const Status valid = verify(model); !valid && fault.empty())
    fault = concat("the rewritten model is invalid: ", valid.error().message);

  Case found = again();
  if (const std::string misfit = fault.empty() ? firstMisfit(model) : "";
      !misfit.empty() && firstMisfit(*found.instance.model).empty())
    fault = concat("the replacement is ill-formed: ", misfit);
  if (fault.empty()) found.rewritten = std::move(changed);
  found.fault = std::move(fault);
  return found;
}

std::optional<Case> apply(const Subject& subject, const Tape& tape, Generation& generation,
                          std::string& refusal) {
  const auto again = [&] {
    return Case{tape, generation.choices, generation.goals, *generate(subject, tape).instance};
  };
  return generation.instance ? apply(subject, generation.instance->model, again, refusal) : std::nullopt;
}

} // namespace

std::optional<Case> caseOf(const Subject& subject, Instance instance) {
  std::unique_ptr<Model> changed = *clone(*instance.model);
  std::string refusal;
  return apply(subject, changed, [&] { return Case{.instance = std::move(instance)}; }, refusal);
}

std::optional<Case> caseOf(const Subject& subject, const Tape& tape) {
  Generation generation = generate(subject, tape);
  std::string refusal;
  return apply(subject, tape, generation, refusal);
}

bool actsAlike(const RuleSet& rules, const Subject& subject, const Case& found) {
  if (!found.rewritten) return false;
  const std::unique_ptr<Model> model = (*generate(subject, found.tape).instance).model;
  if (!rewriteOnce(rules, *model, {})) return false;
  const Result<std::string> theirs = encodeModel(*model);
  const Result<std::string> ours = encodeModel(*found.rewritten);
  return theirs && ours && *theirs == *ours;
}

std::optional<Case> Search::next(uint64_t limit) {
  while (attempts_ < limit) {
    // Fresh cases differ more from each other, so they get more of the effort, and yet where they are dear,
    // most cases come from varying them.
    const bool isVaried = !starts_.empty() && 2 * variedAttempts_ < freshAttempts_;
    const uint64_t before = attempts_;
    std::optional<Case> found =
        isVaried ? climb(variation(), variedPatience) : climb({random_.bits()}, freshPatience);
    (isVaried ? variedAttempts_ : freshAttempts_) += attempts_ - before;
    if (found && isNew(*found)) return found;
  }
  return std::nullopt;
}

void Search::keep(const Case& found) { starts_.push_back({found.tape, found.choices, found.goals}); }

Tape Search::variation() {
  const Start& start = random_.pickFrom(starts_);
  Tape tape = start.tape;
  for (size_t changes = 2 + random_.below(1 + start.choices.size() / 8); changes > 0; --changes)
    tape.overrides[random_.pickFrom(start.choices)] = random_.bits();
  if (random_.chance(0.4)) tape.overrides[random_.pickFrom(start.goals)] = random_.bits();
  return tape;
}

std::optional<Case> Search::climb(Tape tape, unsigned patience) {
  Tape bestTape = tape;
  Generation best;
  for (unsigned stale = 0; stale < patience; ++stale) {
    ++attempts_;
    Generation generation = generate(subject_, tape);
    if (std::optional<Case> found = apply(subject_, tape, generation, refusal_)) return found;
    // A whole instance is further than any other, though the matcher has refused it.
    if (generation.instance) ++generation.progress;
    if (generation.progress >= bestProgress_) {
      bestProgress_ = generation.progress;
      obstacle_ = generation.obstacle;
    }
    if (generation.progress > best.progress) stale = 0;
    if (generation.progress >= best.progress) {
      best = std::move(generation);
      bestTape = tape;
    }
    tape = bestTape;
    redraw(tape, best);
  }
  return std::nullopt;
}

void Search::redraw(Tape& tape, const Generation& generation) {
  const std::vector<ChoiceKey>& choices = generation.choices;
  const auto change = [&](size_t position) { tape.overrides[choices[position]] = random_.bits(); };
  if (generation.suspects.empty() || random_.chance(0.25)) {
    for (size_t changes = 1 + random_.below(2 + choices.size() / 8); changes > 0; --changes)
      change(random_.below(choices.size()));
    return;
  }
  const size_t end = std::clamp<size_t>(random_.pickFrom(generation.suspects), 1, choices.size());
  const size_t reach = std::min(end, random_.pick<size_t>({4, 8, 16, 16, 32, 32, 64, 128}));
  const double share = random_.pick({0.3, 0.6, 1.0});
  for (size_t position = end - reach; position < end; ++position)
    if (random_.chance(share)) change(position);
}

bool Search::isNew(const Case& found) {
  const Result<ModelOutline> outline = encodeOutline(*found.instance.model);
  // The two highest keys are DenseSet's own.
  return !outline || seen_.insert(llvm::xxh3_64bits(outline->bytes) >> 1).second;
}

std::optional<Diagnostic> Search::obstacle() const {
  if (!refusal_.empty()) return Diagnostic{Severity::Note, "", concat("its rewrite was dropped: ", refusal_)};
  if (!obstacle_.file) return std::nullopt;
  return Diagnostic{Severity::Note, obstacle_.place(), "the closest instances failed here",
                    obstacle_.excerpt()};
}

} // namespace graft::check
