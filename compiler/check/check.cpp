#include "compiler/check/check.h"

#include "compiler/check/examination.h"
#include "compiler/check/mutations.h"
#include "compiler/check/prove/prove.h"
#include "graft/builder.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Threading.h>

namespace graft::check {
namespace {

/// A rule with all its rows.
struct Entry {
  std::shared_ptr<const sema::Program> program;
  const sema::RuleSet* set;
  std::span<const sema::Rule> rows;

  const std::string& name() const { return rows.front().name; }
  bool isNamed(std::string_view text) const {
    return text == name() || text == set->name || text == concat(set->name, '.', name());
  }
};

std::vector<Entry> entriesOf(const interpret::LoadedRules& rules) {
  std::vector<Entry> entries;
  for (const auto& program : rules.programs) {
    for (const sema::RuleSet& set : program->sets) {
      for (std::span<const sema::Rule> left = set.rules; !left.empty();
           left = left.subspan(entries.back().rows.size())) {
        const auto end =
            llvm::find_if(left, [&](const sema::Rule& row) { return row.name != left.front().name; });
        entries.push_back({program, &set, {left.begin(), end}});
      }
    }
  }
  return entries;
}

Result<std::vector<Entry>> chosenEntries(const interpret::LoadedRules& rules,
                                         std::span<const std::string> only) {
  std::vector<Entry> entries = entriesOf(rules);
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries)
    names.push_back(entry.name());
  for (const std::string& name : only)
    if (llvm::none_of(entries, [&](const Entry& entry) { return entry.isNamed(name); }))
      return failure("", concat("there is no rule ", quote(name), didYouMean(name, names)));
  llvm::erase_if(entries, [&](const Entry& entry) {
    return !only.empty() && llvm::none_of(only, [&](const std::string& name) { return entry.isNamed(name); });
  });
  return entries;
}

/// ONNX Runtime sets up its tables in its first session; after this, each job's process starts with them.
Status warmUpRuntime() {
  GRAFT_TRY(ort::availability());
  Model model;
  model.setOpsets({{"", 13}});
  const Builder builder = Builder::atEnd(model.graph());
  model.graph().addOutput(*builder.value(Op::Neg, {builder.scalar(1.0F)}));
  const ort::Run run = ort::Session(model).run();
  return run ? Status{} : failure("", concat("ONNX Runtime does not work: ", run.message));
}

Examination completed(Examination examination, const Entry& entry, const Options& options) {
  examination.program = entry.program;
  examination.set = entry.set;
  examination.natives = &options.load.natives;
  examination.params = &options.params;
  examination.prepare = options.prepare;
  examination.seed = options.seed;
  examination.isStrict = options.strict;
  return examination;
}

/// The rows of a rule with `for` are alike, so each needs fewer trials than a rule of its own.
Report examineRows(const Entry& entry, Examination examination, const Options& options, ort::Sandbox& sandbox,
                   const Entry* original = nullptr) {
  constexpr uint64_t mostSharers = 8;
  const uint64_t sharers = std::min<uint64_t>(entry.rows.size(), mostSharers);
  examination = completed(std::move(examination), entry, options);
  examination.trials = llvm::divideCeil(examination.trials, sharers);
  std::optional<Report> report;
  std::vector<Report> passedOver;
  for (const auto& [index, row] : llvm::enumerate(entry.rows)) {
    examination.row = &row;
    if (original) {
      const Result<RuleSetPtr> set =
          interpret::loadRow(original->program, original->rows[index], options.load.natives);
      examination.original = set ? *set : nullptr;
      if (set && options.prepare) options.prepare(**set);
    }
    Report found = examine(examination, sandbox);
    if (row.isOptional && found.status == Report::Status::Untested)
      passedOver.push_back(std::move(found));
    else if (report)
      report->merge(std::move(found));
    else
      report = std::move(found);
    if (report && report->status == Report::Status::Failed) break;
  }
  if (!report) return passedOver.front();
  for (const Report& row : passedOver)
    report->notes.push_back({Severity::Note, "", row.message});
  // A mutant has survived if any of its rows has.
  if (original && report->status == Report::Status::Untested && report->tested > 0)
    return {.set = report->set, .rule = report->rule, .tested = report->tested, .notRun = report->notRun};
  return *report;
}

uint64_t trialsFor(const Options& options, size_t ruleCount) {
  constexpr uint64_t inAll = 12000, fewest = 400, most = 3000;
  return options.trials.value_or(std::clamp(inAll / ruleCount, fewest, most));
}

Report untested(const Entry& entry, std::string message) {
  Report report = blankReport(*entry.set, entry.rows.front());
  report.status = Report::Status::Untested;
  report.message = std::move(message);
  return report;
}

unsigned jobCount(const Options& options) {
  return llvm::hardware_concurrency(options.jobs).compute_thread_count();
}

/// Far more than the effort takes. It only stops work that Z3 fails to count.
unsigned secondsFor(const Options& options) {
  constexpr uint64_t unitsPerSecond = 200'000, least = 10, most = 1'000'000;
  return std::clamp(options.effort / unitsPerSecond, least, most);
}

/// Proves what it can of the functions that the rules call to reshape a value, once for all of them.
Result<prove::Reshapers> proveReshapers(std::span<const Entry> entries, const Options& options) {
  prove::Reshapers reshapers;
  if (!options.prove) return reshapers;
  GRAFT_TRY(prove::availability());
  std::vector<const sema::Function*> functions;
  for (const Entry& entry : entries) {
    forEachExpression(entry.rows.front(), [&](const sema::Expr& expr) {
      const std::string key = expr.kind == sema::Expr::Kind::Call ? prove::reshaperKey(*expr.function) : "";
      if (!key.empty() && reshapers.try_emplace(key).second) functions.push_back(expr.function);
    });
  }
  const auto job = [&](size_t index, ort::Sandbox& sandbox) {
    int64_t rank = 0;
    const auto attempt = [&] {
      rank = prove::proveReshaper(*functions[index], {options.effort, options.params, {}});
    };
    std::ignore = sandbox.attempt(attempt, secondsFor(options));
    return std::to_string(rank);
  };
  ort::runJobs(functions.size(), jobCount(options), job, [&](size_t index, const Result<std::string>& rank) {
    reshapers[prove::reshaperKey(*functions[index])] = rank ? std::stoi(*rank) : 0;
  });
  std::erase_if(reshapers, [](const auto& entry) { return entry.second == 0; });
  return reshapers;
}

/// Adds the proof to the report of the tests, or fails it if a counterexample of the solver's turns out real.
Report withProof(Report report, const Entry& entry, const Options& options, const prove::Reshapers& reshapers,
                 ort::Sandbox& sandbox) {
  if (!options.prove) return report;
  report.proof = {.notes = {"it has not passed its tests"}};
  if (report.status != Report::Status::Passed) return report;
  prove::Outcome outcome;
  const auto attempt = [&] {
    outcome = prove::proveRule(entry.rows, {options.effort, options.params, reshapers});
  };
  if (const Status done = sandbox.attempt(attempt, secondsFor(options)); !done)
    outcome.proof.notes = {concat("the solver was stopped: ", done.error().message)};
  for (const prove::Witness& witness : outcome.witnesses) {
    if (!witness.instance.model) continue;
    Report replayed =
        examine(completed({.row = witness.row, .given = &witness.instance}, entry, options), sandbox);
    if (replayed.status != Report::Status::Failed) continue;
    report.merge(std::move(replayed));
    report.proof = {.notes = {"the solver found a counterexample"}};
    return report;
  }
  const auto isTooLarge = [](const prove::Witness& witness) { return !witness.instance.model; };
  if (const auto large = llvm::find_if(outcome.witnesses, isTooLarge); large != outcome.witnesses.end())
    outcome.proof = {.notes = {concat("a possible counterexample with the operands ", large->sizes,
                                      " is too large to run, and was not replayed")}};
  report.proof = std::move(outcome.proof);
  return report;
}

Status examineAll(size_t count, const Options& options, FunctionRef<const Entry&(size_t)> entryAt,
                  FunctionRef<Report(size_t, ort::Sandbox&)> examineOne,
                  FunctionRef<void(size_t, const Report&)> onReport) {
  GRAFT_TRY(warmUpRuntime());
  const auto job = [&](size_t index, ort::Sandbox& sandbox) {
    const Report report = examineOne(index, sandbox);
    return toJson({&report, 1});
  };
  ort::runJobs(count, jobCount(options), job, [&](size_t index, const Result<std::string>& json) {
    const std::vector<Report> reports = json ? reportsFromJson(*json) : std::vector<Report>{};
    onReport(index, !reports.empty()
                        ? reports.front()
                        : untested(entryAt(index), json ? "the check gave no report" : json.error().message));
  });
  return {};
}

Report examineMutant(const Entry& original, const Mutation& mutation, uint64_t trials, const Options& options,
                     const prove::Reshapers& reshapers, ort::Sandbox& sandbox) {
  const interpret::LoadedRules loaded =
      interpret::loadRulesFromText(mutation.span.file->path(), mutation.apply(), options.load);
  if (loaded.ok)
    for (const Entry& entry : entriesOf(loaded))
      if (entry.set->name == original.set->name && entry.name() == original.name())
        return withProof(
            examineRows(entry, {.trials = trials, .wantsCounterexample = false}, options, sandbox, &original),
            entry, options, reshapers, sandbox);
  return untested(original, "it is not a valid rule");
}

} // namespace

Status checkRules(const interpret::LoadedRules& rules, const Options& options,
                  FunctionRef<void(const Report&)> onReport) {
  GRAFT_TRY(match::checkParams(rules.sets, options.params));
  GRAFT_ASSIGN(const std::vector<Entry> entries, chosenEntries(rules, options.only));
  GRAFT_ASSIGN(const prove::Reshapers reshapers, proveReshapers(entries, options));
  const auto examineOne = [&](size_t index, ort::Sandbox& sandbox) {
    const Entry& entry = entries[index];
    const auto company =
        llvm::find_if(rules.sets, [&](const RuleSetPtr& set) { return set->info().name == entry.set->name; });
    // Lowerings are meant to undo each other.
    const bool hasCompany = company != rules.sets.end() && !entry.set->isLowering;
    const Examination tests{.company = hasCompany ? *company : nullptr,
                            .trials = trialsFor(options, entries.size())};
    return withProof(examineRows(entry, tests, options, sandbox), entry, options, reshapers, sandbox);
  };
  return examineAll(
      entries.size(), options, [&](size_t index) -> const Entry& { return entries[index]; }, examineOne,
      [&](size_t, const Report& report) { onReport(report); });
}

Status checkMutants(const interpret::LoadedRules& rules, const Options& options,
                    FunctionRef<void(const MutantReport&)> onReport) {
  GRAFT_TRY(match::checkParams(rules.sets, options.params));
  GRAFT_ASSIGN(const std::vector<Entry> entries, chosenEntries(rules, options.only));
  GRAFT_ASSIGN(const prove::Reshapers reshapers, proveReshapers(entries, options));
  std::vector<std::pair<const Entry*, Mutation>> mutants;
  for (const Entry& entry : entries)
    for (Mutation& mutation : mutationsOf(entry.rows.front(), options.policies))
      mutants.emplace_back(&entry, std::move(mutation));
  const auto examineOne = [&](size_t index, ort::Sandbox& sandbox) {
    return examineMutant(*mutants[index].first, mutants[index].second, trialsFor(options, mutants.size()),
                         options, reshapers, sandbox);
  };
  return examineAll(
      mutants.size(), options, [&](size_t index) -> const Entry& { return *mutants[index].first; },
      examineOne,
      [&](size_t index, const Report& report) {
        MutantReport mutant{report, mutants[index].second.description};
        mutant.report.place = mutants[index].second.span.place();
        onReport(mutant);
      });
}

} // namespace graft::check
