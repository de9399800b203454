#include "compiler/check/examination.h"

#include "compiler/check/judge/counterexample.h"
#include "compiler/check/judge/numerics.h"
#include "graft/clone.h"
#include "graft/pass_context.h"
#include "runtime/match/declared.h"
#include "runtime/match/index.h"
#include "runtime/match/run.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/xxhash.h>

#include <map>

namespace graft::check {
namespace {

using Outcome = Trial::Outcome;

constexpr uint64_t casesToStart = 10;
/// How many instances may be generated: to find those first cases, and then for each trial.
constexpr uint64_t attemptsToStart = 30000, attemptsPerTrial = 40;
/// How many instances that cannot be run may come for each trial.
constexpr uint64_t notRunPerTrial = 3;
constexpr double largestOrdinary = 10;

class Examiner {
public:
  Examiner(const Examination& examination, const Subject& subject, ort::Sandbox& sandbox)
      : examination_(examination),
        subject_(subject),
        sandbox_(sandbox),
        search_(subject, examination.seed ^ llvm::xxh3_64bits(subject.rule.name + subject.rule.row)),
        report_(blankReport(*examination.set, subject.rule)) {}

  Report run() {
    const uint64_t trials = examination_.trials;
    while (report_.tested < trials && report_.notRun < notRunPerTrial * trials + 100) {
      const bool hasEnough = report_.tested + alike_ >= std::min(trials, casesToStart);
      std::optional<Case> found = search_.next(attemptsPerTrial * trials + (hasEnough ? 0 : attemptsToStart));
      if (!found) break;
      if (!tryCase(*std::move(found))) return report_;
    }
    if (report_.tested == 0)
      reportUntested();
    else
      noteMissedBranches();
    for (const auto& [caveat, note] : caveatNotes_)
      report_.notes.push_back({Severity::Note, "", note});
    if (report_.notRun > 2 * report_.tested)
      report_.notes.push_back({Severity::Note, "", concat("why one was not run: ", whyNotRun_)});
    return report_;
  }

  /// With the instance's own numbers and then with others, at sizes that are known and then open.
  Report replay(const Instance& given) {
    for (const bool hasOpenSizes : {false, true}) {
      for (const bool keepsNumbers : {true, false}) {
        std::optional<Case> found = caseOf(subject_, variantOf(given, hasOpenSizes, keepsNumbers));
        Trial trial = found ? compare(*found) : Trial{};
        if (trial.outcome != Outcome::Differed) continue;
        report_.status = Report::Status::Failed;
        report_.message = withRow(trial.reason);
        report_.counterexample = counterexampleText({*std::move(found), std::move(trial)});
        return report_;
      }
    }
    return report_;
  }

private:
  Instance variantOf(const Instance& given, bool hasOpenSizes, bool keepsNumbers) const {
    Instance instance{*clone(*given.model), given.inputs};
    match::setParams(*instance.model, subject_.params);
    match::addShapeFunctions(*instance.model, subject_.alone.index().tables);
    for (auto [input, value] : llvm::zip_equal(instance.inputs, instance.model->graph().inputs())) {
      // A `fast` rule is held only to ordinary numbers.
      const bool isWild =
          subject_.rule.precision == sema::Precision::Fast &&
          anyElement(input.fixed, [](double number) { return std::abs(number) > largestOrdinary; });
      if (isWild || (!keepsNumbers && isFloat(input.type))) input.fixed = {};
      if (hasOpenSizes) value->setType(Type::tensor(input.type, DeclaredShape(input.shape.size())));
    }
    return instance;
  }

  /// False if the rule has failed.
  bool tryCase(Case found) {
    if (examination_.original && actsAlike(*examination_.original, subject_, found)) {
      if (++alike_ <= casesToStart) search_.keep(found);
      return true;
    }
    Trial trial = compare(found);
    if (trial.outcome == Outcome::Differed)
      return reportFailure({std::move(found), std::move(trial)},
                           [&](Case& simpler) { return compare(simpler); });
    if (Trial loop = runToEnd(found); loop.outcome == Outcome::Differed)
      return reportFailure({std::move(found), std::move(loop)},
                           [&](Case& simpler) { return runToEnd(simpler); });
    if (trial.outcome == Outcome::NotRun) {
      ++report_.notRun;
      whyNotRun_ = trial.reason;
      return true;
    }
    ++report_.tested;
    search_.keep(found);
    branches_.insert_range(found.instance.branches);
    return true;
  }

  Trial compare(Case& tried) {
    Trial trial{.reason = "ONNX Runtime crashed"};
    constexpr unsigned cpuSeconds = 2;
    std::ignore = sandbox_.attempt([&] { trial = runTrial(subject_, tried); }, cpuSeconds);
    if (trial.caveat.empty() || examination_.isStrict) return trial;
    std::string reason = concat(trial.caveat, ", ", trial.reason);
    caveatNotes_.try_emplace(trial.caveat, withRow(concat(reason, "; --strict shows the instance")));
    return {.reason = std::move(reason)};
  }

  /// Differs if the whole set does not come to an end.
  Trial runToEnd(const Case& tried) const {
    if (!examination_.company) return {};
    const std::unique_ptr<Model> model = (*generate(subject_, tried.tape).instance).model;
    PassContext context(
        {.fastMath = subject_.rule.precision == sema::Precision::Fast, .params = subject_.params});
    const Result<size_t> rewrites = match::runRules(*examination_.company, *model, context);
    return rewrites ? Trial{} : Trial{.outcome = Outcome::Differed, .reason = rewrites.error().message};
  }

  bool reportFailure(Failure failure, FunctionRef<Trial(Case&)> retry) {
    if (examination_.wantsCounterexample) {
      failure = shrink(subject_, std::move(failure), retry);
      report_.counterexample = counterexampleText(failure);
    }
    report_.status = Report::Status::Failed;
    report_.message = withRow(failure.trial.reason);
    return false;
  }

  void reportUntested() {
    report_.status = Report::Status::Untested;
    if (report_.notRun > 0) {
      report_.message = withRow(concat("none of its ", counted(report_.notRun, "instance"), " could be run"));
      return;
    }
    if (alike_ > 0) {
      report_.message = "it did nothing that the rule does not";
      return;
    }
    report_.message = withRow("it fired on no instance; an 'example' clause can show one");
    if (std::optional<Diagnostic> obstacle = search_.obstacle())
      report_.notes.push_back(*std::move(obstacle));
  }

  /// A named pattern's alternative counts as reached if it is at any of its uses. Those in other files are
  /// left out, since a rule seldom needs all of them.
  void noteMissedBranches() {
    std::vector<sema::Span> settled;
    for (const sema::Pattern* branch : branches_)
      settled.push_back(branch->span);
    forEachPattern(subject_.rule, [&](const sema::Pattern& pattern) {
      if (pattern.kind != sema::Pattern::Kind::Alternatives) return;
      for (const sema::Pattern* branch : pattern.children) {
        if (branch->span.file != subject_.rule.span.file || llvm::is_contained(settled, branch->span))
          continue;
        settled.push_back(branch->span);
        report_.notes.push_back({Severity::Note, branch->span.place(), "no instance took this alternative",
                                 branch->span.excerpt()});
      }
    });
  }

  std::string withRow(std::string message) const {
    return subject_.rule.row.empty() ? std::move(message) : concat("for ", subject_.rule.row, ", ", message);
  }

  const Examination& examination_;
  const Subject& subject_;
  ort::Sandbox& sandbox_;
  Search search_;
  Report report_;
  uint64_t alike_ = 0;
  std::string whyNotRun_;
  /// The first of each kind.
  std::map<std::string_view, std::string> caveatNotes_;
  llvm::SmallPtrSet<const sema::Pattern*, 16> branches_;
};

} // namespace

Report blankReport(const sema::RuleSet& set, const sema::Rule& row) {
  return {.set = set.name, .rule = row.name, .place = row.span.place()};
}

Report examine(const Examination& examination, ort::Sandbox& sandbox) {
  const Result<RuleSetPtr> alone =
      interpret::loadRow(examination.program, *examination.row, *examination.natives);
  if (!alone) {
    Report report = blankReport(*examination.set, *examination.row);
    report.status = Report::Status::Untested;
    report.message = alone.error().message;
    return report;
  }
  interpret::Linkage linkage;
  linkage.add(*examination.program, *examination.natives);
  if (examination.prepare) examination.prepare(**alone);
  const Subject subject(*examination.row, **alone, linkage, *examination.params);
  Examiner examiner(examination, subject, sandbox);
  return examination.given ? examiner.replay(*examination.given) : examiner.run();
}

} // namespace graft::check
