#include "compiler/check/check.h"

#include "optimizer/driver/driver.h"
#include "optimizer/targets.h"
#include "runtime/support/text.h"
#include "tools/graft/command.h"

#include <llvm/Support/raw_ostream.h>

#include <array>

namespace graft::cli {
namespace {

using check::Proof;
using check::Report;

struct Flags {
  std::vector<std::string> rules, policies;
  driver::Options sources;
  std::optional<uint64_t> seed, trials, jobs, effort;
  std::optional<double> leastCaught;
  bool strict = false, prove = false, json = false, mutants = false;
};

class Tally {
public:
  explicit Tally(bool json) : json_(json) {}

  /// For people, `text` is printed at once.
  void add(Report report, std::string_view text) {
    ++counts_[static_cast<size_t>(report.status)];
    reports_.push_back(std::move(report));
    if (!json_) (llvm::outs() << text).flush();
  }
  void finish(std::string_view summary) const {
    if (json_) (llvm::outs() << check::toJson(reports_)).flush();
    llvm::errs() << summary << '\n';
  }

  uint64_t count(Report::Status status) const { return counts_[static_cast<size_t>(status)]; }
  uint64_t count(Proof::Strength strength) const {
    return std::ranges::count_if(
        reports_, [&](const Report& report) { return report.proof && report.proof->strength == strength; });
  }
  uint64_t total() const { return reports_.size(); }

private:
  bool json_;
  std::array<uint64_t, 3> counts_{};
  std::vector<Report> reports_;
};

ExitStatus checkRules(const interpret::LoadedRules& rules, const check::Options& options,
                      const Flags& flags) {
  using enum Report::Status;
  Tally tally(flags.json);
  if (const Status done =
          check::checkRules(rules, options, [&](const Report& report) { tally.add(report, report.str()); });
      !done)
    return exitWith(done);
  const std::string proofs = concat("; ", tally.count(Proof::Strength::AnySize), " proved for any size, ",
                                    tally.count(Proof::Strength::Bounded), " for small sizes");
  tally.finish(concat(counted(tally.total(), "rule"), ": ", tally.count(Passed), " passed, ",
                      tally.count(Failed), " failed, ", tally.count(Untested), " untested",
                      flags.prove ? proofs : ""));
  return tally.count(Passed) == tally.total() ? Done : ExitStatus::Failed;
}

ExitStatus checkMutants(const interpret::LoadedRules& rules, const check::Options& options,
                        const Flags& flags) {
  using enum Report::Status;
  Tally tally(flags.json);
  const auto onReport = [&](const check::MutantReport& mutant) {
    Report report = mutant.report;
    report.message = concat(mutant.change, report.message.empty() ? "" : ": ", report.message);
    const bool isProved = report.proof && report.proof->strength != Proof::Strength::None;
    tally.add(report, report.status != Passed ? ""
                                              : concat(report.place, ": ", report.rule, " still passes ",
                                                       mutant.change, isProved ? ", and is proved\n" : "\n"));
  };
  if (const Status done = check::checkMutants(rules, options, onReport); !done) return exitWith(done);
  const uint64_t tested = tally.count(Failed) + tally.count(Passed);
  const uint64_t percent = tested == 0 ? 0 : 100 * tally.count(Failed) / tested;
  tally.finish(concat(tally.count(Failed), " of ", counted(tested, "mutant"), " caught (", percent, "%); ",
                      tally.count(Untested), " more are invalid, or did nothing that their rule does not"));
  return static_cast<double>(percent) >= flags.leastCaught.value_or(0) ? Done : ExitStatus::Failed;
}

ExitStatus run(const Flags& flags) {
  constexpr uint64_t mostTrials = 1'000'000'000, mostJobs = 1024;
  check::Options options{.seed = flags.seed.value_or(0),
                         .only = flags.rules,
                         .strict = flags.strict,
                         .prove = flags.prove,
                         .effort = flags.effort.value_or(check::defaultEffort),
                         .policies = flags.policies};
  if (flags.trials) options.trials = std::min(*flags.trials, mostTrials);
  options.jobs = std::min(flags.jobs.value_or(0), mostJobs);
  if (options.trials == 0U) return badUsage("--trials must be at least 1");
  if (flags.effort && !flags.prove) return badUsage("--effort needs --prove");
  if (flags.effort == 0U) return badUsage("--effort must be at least 1");
  if (flags.leastCaught && !flags.mutants) return badUsage("--min-caught needs --mutants");

  const Result<driver::Library> library = driver::loadLibrary(flags.sources);
  if (!library) return exitWith(library.status());
  options.load = library->loadOptions;
  options.params = flags.sources.settings.params;
  options.prepare = standard::holdToDefaultTarget;
  return flags.mutants ? checkMutants(library->rules, options, flags)
                       : checkRules(library->rules, options, flags);
}

} // namespace

void defineCheck(Command& command) {
  command.describe("Test rules on generated instances, against ONNX Runtime",
                   "graft check my.rules\n"
                   "graft check my.rules --rule fold_scale --trials 5000 --seed 7\n"
                   "graft check my.rules --prove\n"
                   "graft check my.rules --mutants");
  auto& flags = command.own<Flags>();
  command.positional("RULES", flags.sources.ruleFiles, "The .rules files");
  command.settings(flags.sources, {Group::Loading});
  command.option("--rule", "NAME,...", commaList(flags.rules), "Check only these rules or sets");
  command.option("--trials", "N", flags.trials,
                 "Instances to run for each rule (default: 400, and up to 3000 for a few rules)");
  command.option("--seed", "N", flags.seed, "Generate other instances");
  command.option("-j,--jobs", "N", flags.jobs, "Rules to check at once (default: one for each core)");
  command.flag(
      "--strict", flags.strict,
      "Also fail a rule that differs only with an infinite constant, or builds what ONNX Runtime lacks");
  command.flag("--prove", flags.prove,
               "Also give each rule that passes to Z3, for a proof or a counterexample");
  command.option(
      "--effort", "N", flags.effort,
      concat("With --prove, the work for each rule, in Z3's units (default: ", check::defaultEffort, ')'));
  command.flag("--json", flags.json, "Print a list with an object for each rule");
  command.flag("--mutants", flags.mutants,
               "Drop each guard and change each number in turn, and list what still passes");
  command.option("--policy", "FN,...", commaList(flags.policies),
                 "With --mutants, leave alone the guards that call these functions");
  command.option("--min-caught", "PERCENT", flags.leastCaught, "With --mutants, fail if fewer are caught");
  command.onRun([&flags] { return run(flags); });
}

} // namespace graft::cli
