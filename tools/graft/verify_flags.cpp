#include "tools/graft/verify_flags.h"

#include "graft/clone.h"
#include "graft/encodings.h"
#include "runtime/ort/session.h"
#include "runtime/support/text.h"
#include "runtime/verify/reference.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include <csignal>
#include <unistd.h>

namespace graft::cli {
namespace {

using Verdict = Comparison::Verdict;

/// ONNX Runtime lets an integer division by zero kill the process. While this lives, the user is told why.
class DivisionTrap {
public:
  DivisionTrap() : previous_(std::signal(SIGFPE, explain)) {}
  DivisionTrap(const DivisionTrap&) = delete;
  ~DivisionTrap() { std::signal(SIGFPE, previous_); }

private:
  static void explain(int /*signal*/) {
    static const char message[] = "error: cannot verify: a model divides an integer by zero on these inputs; "
                                  "give others with --inputs\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(Failed);
  }

  void (*previous_)(int);
};

Result<CompareOptions> optionsFrom(const VerifyFlags& flags, const Model& model) {
  CompareOptions options{.seed = flags.seed.value_or(0), .tolerance = flags.tolerance};
  for (const std::optional<double>& bound : {flags.tolerance.relative, flags.tolerance.absolute})
    if (bound && !(*bound >= 0)) return failure("", concat("a tolerance cannot be ", *bound));
  if (!flags.inputs.empty()) {
    GRAFT_ASSIGN(options.feeds, loadFeeds(flags.inputs, model));
  }
  return options;
}

Result<std::unique_ptr<Model>> runnableCopy(const Model& model) {
  GRAFT_ASSIGN(auto copy, clone(model));
  GRAFT_TRY(insertFakeQuantization(*copy));
  return copy;
}

Comparison compare(const verification::Reference& reference, const Model& model) {
  const Result<std::unique_ptr<Model>> copy = runnableCopy(model);
  return copy ? reference.compare(**copy) : Comparison{.reason = copy.error().message};
}

void printErrors(const Comparison& comparison) {
  if (comparison.runs == 0) return;
  for (const OutputComparison& output : comparison.outputs) {
    llvm::errs() << "output " << quote(output.name) << ": ";
    if (output.random)
      llvm::errs() << "random, so only its type and rank are compared";
    else
      llvm::errs() << "largest error " << llvm::format("%.3g", output.largestError);
    llvm::errs() << (output.mismatch.empty() ? "\n" : ", differs\n");
  }
  if (comparison.verdict == Verdict::Same)
    llvm::errs() << "verified: the results agree in " << counted(comparison.runs, "run") << '\n';
}

} // namespace

void addComparisonFlags(Command& command, VerifyFlags& flags) {
  command.option("--inputs", "PATH", flags.inputs,
                 "Compare on these inputs, an .npz file or test_data_set folders, and not on generated ones");
  command.option("--rtol", "X", flags.tolerance.relative, "Relative tolerance (default: by element type)");
  command.option(
      "--atol", "X", flags.tolerance.absolute,
      "Absolute tolerance (default: a quarter of the relative one, times the output's largest number)");
  command.option("--seed", "N", flags.seed, "Seed for generated inputs");
}

void addVerifyFlags(Command& command, VerifyFlags& flags) {
  command.flag("--verify", flags.verify,
               "Run the model before and after, and write nothing if the results differ");
  addComparisonFlags(command, flags);
}

Status verifyResult(const VerifyFlags& flags, const Model& original, const Model& result,
                    const Settings& settings, Redo redo) {
  GRAFT_TRY(ort::availability());
  GRAFT_ASSIGN(const CompareOptions options, optionsFrom(flags, original));
  GRAFT_ASSIGN(const auto first, runnableCopy(original));
  const DivisionTrap trap;
  const verification::Reference reference(*first, result, options);
  const Comparison comparison = compare(reference, result);
  printErrors(comparison);
  if (comparison.verdict == Verdict::Same) return {};
  if (comparison.verdict == Verdict::NotRun) return failure("", concat("cannot verify: ", comparison.reason));

  Diagnostic error{.message = concat("the results differ: ", comparison.reason)};
  const auto isWrong = [&](const Model& model) {
    return compare(reference, model).verdict == Verdict::Different;
  };
  // The models on the way can be run only with the bodies of their declared operators.
  Settings effective = settings;
  effective.emitFunctions = true;
  if (redo)
    if (auto culprit = verification::findCulprit(redo, effective, isWrong))
      error.notes.push_back(*std::move(culprit));
  return error;
}

} // namespace graft::cli
