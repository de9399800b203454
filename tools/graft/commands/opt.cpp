#include "compiler/interpret/explain.h"
#include "tools/graft/model_command.h"

#include <algorithm>

namespace graft::cli {
namespace {

/// A name that is no rule's may be that of a node or an operator, which the lowering pass explains.
ExitStatus explainLowering(ModelCommand& command, const Diagnostic& noRule) {
  driver::Options& options = command.driver.options;
  const TargetOptions& target = options.target;
  if (target.name == "default" && target.without.empty() && !target.opset) return badUsage(noRule.message);
  bool isExplained = false;
  options.settings.onDiagnostic = [&, show = options.settings.onDiagnostic](const Diagnostic& diagnostic) {
    isExplained |= diagnostic.severity == Severity::Note && !diagnostic.notes.empty();
    show(diagnostic);
  };
  const ExitStatus status = command.runPasses();
  if (!isExplained)
    print({Severity::Note, "", "no node or operator of that name was lowered, and " + noRule.message});
  return status;
}

/// `isPlain` says that no flag changes the passes or looks at the model before them.
ExitStatus optimize(ModelCommand& command, bool isPlain) {
  driver::Driver& driver = command.driver;
  if (const Status loaded = driver.load(); !loaded) return exitWith(loaded);
  const Plugins& plugins = driver.library().plugins;
  command.mergesRepeats = isPlain && plugins.ruleSets.empty() && plugins.passes.empty();
  if (driver.options.settings.explain.empty()) return command.runPasses();

  PassContext explained(driver.options.settings);
  interpret::Explainer explainer(explained, driver.library().loadOptions);
  std::vector<RuleSetPtr> sets = driver.optimizer().ruleSets();
  std::ranges::move(driver.optimizer().lowerings(), std::back_inserter(sets));
  if (const Status known = explainer.checkName(sets); !known) return explainLowering(command, known.error());
  command.observers.push_back(&explainer);
  command.onResult = [&](const Model&, const Statistics& statistics) {
    explained.statistics = statistics;
    return Status();
  };
  const ExitStatus status = command.runPasses();
  if (status == Done || explainer.hasCandidates()) std::ranges::for_each(explainer.report(), print);
  return status;
}

} // namespace

void defineOpt(Command& command) {
  command.describe("Optimize a model",
                   "graft opt model.onnx -o out.onnx --verify\n"
                   "graft opt model.onnx -o out.onnx --dim batch=1 --opset 23\n"
                   "graft opt model.onnx -o out.onnx --target npu.rules --without Einsum\n"
                   "graft opt model.onnx -o out.onnx --set rate=16000 --rename output=speech\n"
                   "graft opt case.onnxtxt --rules my.rules --passes my --explain fuse_gate\n"
                   "graft opt model.onnx -o out.onnx --passes 'inline,cse{size-limit=10}' --stats");
  ModelCommand& model = ModelCommand::addTo(command);
  command.settings(model.driver.options, {Group::Sets, Group::Loading, Group::Pipeline});
  command.option("--explain", "RULE|NODE", model.driver.options.settings.explain,
                 "Say why a rule did not fire where it nearly did, or how a node or an operator was lowered");
  model.addPassFlags(command);
  command.onRun(
      [&] { return optimize(model, command.hasOnly({"IN", "--output", "--external-data", "--quiet"})); });
}

} // namespace graft::cli
