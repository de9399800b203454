#include "tools/graft/verify_flags.h"

#include "runtime/ort/session.h"
#include "runtime/support/text.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

namespace graft::cli {
namespace {

using Verdict = Comparison::Verdict;

void printErrors(const Comparison& comparison) {
  if (comparison.runs == 0) return;
  for (const OutputComparison& output : comparison.outputs) {
    llvm::errs() << "output " << quote(output.name) << ": ";
    if (output.random)
      llvm::errs() << "random, so only its type and rank are compared";
    else
      llvm::errs() << "largest error " << llvm::format("%.3g", output.largestError);
    if (output.sensitivity > 0)
      llvm::errs() << ", where rounding moves it by " << llvm::format("%.3g", output.sensitivity);
    llvm::errs() << (output.mismatch.empty() ? "\n" : ", differs\n");
  }
  if (comparison.verdict == Verdict::Same)
    llvm::errs() << "verified: the results agree in " << counted(comparison.runs, "run") << '\n';
}

Status printLatency(const VerifyFlags& flags, const driver::Driver& driver, const Model& original,
                    const Model& result) {
  verification::TimingOptions timing = flags.timing;
  timing.seed = flags.seed.value_or(0);
  GRAFT_ASSIGN(const std::string report, driver.time(original, result, flags.inputs, std::move(timing)));
  llvm::errs() << report;
  return {};
}

} // namespace

void addComparisonFlags(Command& command, VerifyFlags& flags) {
  command.option("--inputs", "PATH", flags.inputs,
                 "Compare on these inputs, an .npz file or test_data_set folders, and not on generated ones");
  command.option("--rtol", "X", flags.tolerance.relative,
                 "Relative tolerance (default: by the narrowest type on the way)");
  command.option(
      "--atol", "X", flags.tolerance.absolute,
      "Absolute tolerance (default: a quarter of the relative one, times the output's largest number)");
  command.option("--seed", "N", flags.seed, "Seed for generated inputs");
  command.flag("--time", flags.time, "If the results agree, also measure both models' latency");
}

void addVerifyFlags(Command& command, VerifyFlags& flags) {
  command.flag("--verify", flags.verify,
               "Run the model before and after, and write nothing if the results differ");
  addComparisonFlags(command, flags);
}

Status verifyResult(const VerifyFlags& flags, const driver::Driver& driver, const Model& original,
                    const Model& result, verification::Redo redo) {
  GRAFT_TRY(ort::availability());
  for (const std::optional<double>& bound : {flags.tolerance.relative, flags.tolerance.absolute})
    if (bound && !(*bound >= 0)) return failure("", concat("a tolerance cannot be ", *bound));
  const CompareOptions options{.seed = flags.seed.value_or(0), .tolerance = flags.tolerance};
  GRAFT_ASSIGN(const verification::Finding finding,
               driver.compare(original, result, {.options = options, .inputs = flags.inputs, .redo = redo}));
  const auto& [comparison, place, culprit] = finding;
  printErrors(comparison);
  if (comparison.verdict == Verdict::Same)
    return flags.time ? printLatency(flags, driver, original, result) : Status();
  if (comparison.verdict == Verdict::NotRun) {
    Status failed = failure("", concat("cannot verify: ", comparison.reason));
    if (!comparison.outputs.empty() || !flags.inputs.empty()) return failed;
    return failed.withNote(
        "", "if the inputs are at fault, give some with --inputs, or fix their sizes with --dim");
  }
  const Status failed = failure("", concat("the results differ: ", comparison.reason));
  return culprit.empty() ? failed : failed.withNote(place, culprit);
}

} // namespace graft::cli
