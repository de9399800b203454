#include "compiler/interpret/explain.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "optimizer/assembly.h"
#include "runtime/shape/check_types.h"
#include "runtime/support/text.h"
#include "tools/graft/model_command.h"
#include "tools/graft/rule_flags.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::cli {
namespace {

struct OptFlags {
  RuleFlags rules;
  std::vector<std::string> passes, skip, inputShapes, dims;
  std::string maxFoldGrowth;
  std::optional<uint64_t> opset;
};

Status readFoldGrowth(const std::string& text, Settings& settings) {
  uint64_t bytes = 0;
  if (text == "unlimited")
    settings.maxFoldGrowth = std::nullopt;
  else if (llvm::to_integer(text, bytes, 10))
    settings.maxFoldGrowth = bytes;
  else if (!text.empty())
    return failure("", concat("--max-fold-growth needs a number of bytes or 'unlimited', not ", quote(text)));
  return {};
}

/// Settles the flags that name things. A failure is bad usage.
Result<PassPtr> configure(const OptFlags& flags, const Optimizer& optimizer, Settings& settings) {
  settings.skip = splitAtCommas(flags.skip);
  GRAFT_TRY(standard::checkNames(optimizer, settings.skip).within("--skip"));
  GRAFT_TRY(readFoldGrowth(flags.maxFoldGrowth, settings));
  const std::string upgrade = flags.opset ? concat("upgrade-opset{to=", *flags.opset, "},") : "";
  return optimizer.pipeline(upgrade + (flags.passes.empty() ? "default" : join(flags.passes, ",")));
}

ExitStatus optimize(ModelCommand& command, OptFlags& flags) {
  const Result<Optimizer> optimizer = flags.rules.load();
  if (!optimizer) return exitWith(optimizer.status());
  const Result<PassPtr> pipeline = configure(flags, *optimizer, command.settings);
  if (!pipeline) {
    print(pipeline.error());
    return BadUsage;
  }
  const std::vector<RuleSetPtr> sets = optimizer->ruleSets();

  PassContext explained(command.settings);
  interpret::Explainer explainer(explained, flags.rules.loadOptions());
  if (!command.settings.explain.empty()) {
    if (const Status known = explainer.checkName(sets); !known) return badUsage(known.error().message);
    command.observers.push_back(&explainer);
  }
  command.makeRunnable = [&](Model& model) { return addDeclaredFunctions(model, sets).status(); };

  const ExitStatus status = command.run([&](std::unique_ptr<Model>& model, PassContext& context) -> Status {
    Shapes::of(*model).setRegistry(flags.rules.shapeFunctions());
    GRAFT_TRY(specializeInputs(*model, flags.inputShapes, splitAtCommas(flags.dims), context.settings));
    GRAFT_TRY(runPass(**pipeline, model, context));
    // A saved model must load, whichever passes made it. The default pipeline has checked already.
    if (!flags.passes.empty() && !command.output.empty() && !context.isSkipped("check-types"))
      GRAFT_TRY(shape::checkTypes(*model));
    if (!context.settings.explain.empty() && explained.statistics.passes.empty())
      explained.statistics = context.statistics;
    return {};
  });
  if (status == Done && !command.settings.explain.empty()) std::ranges::for_each(explainer.report(), print);
  return status;
}

} // namespace

void defineOpt(Command& command) {
  command.describe("Optimize a model",
                   "graft opt model.onnx -o out.onnx --verify\n"
                   "graft opt model.onnx -o out.onnx --dim batch=1 --opset 23\n"
                   "graft opt case.onnxtxt --rules my.rules --passes my --explain fuse_gate\n"
                   "graft opt model.onnx -o out.onnx --passes 'inline,cse{size-limit=10}' --stats");
  ModelCommand& model = ModelCommand::addTo(command);
  Settings& settings = model.settings;
  auto& flags = command.own<OptFlags>();
  flags.rules.addTo(command);
  command.option("--passes", "NAME,...", flags.passes,
                 "Run only these passes and sets; `graft list` names them");
  command.option("--skip", "NAME,...", flags.skip, "Leave out these passes, sets or rules");
  command.option("--opset", "N", flags.opset, "First upgrade the model to this opset");
  command.option("--input-shape", "NAME=DIMS", flags.inputShapes,
                 "Fix an input's shape, as in x=1,3,224,224");
  command.option("--dim", "NAME=SIZE", flags.dims, "Fix a named dim, as in batch=1");
  command.flag("--trust-dim-names", settings.trustDimNames,
               "Believe an input dim's name that is a formula, such as 'past + 1'");
  command.flag("--fast-math", settings.fastMath,
               "Also apply rules that may change results by more than rounding");
  command.option("--max-fold-growth", "BYTES", flags.maxFoldGrowth,
                 "How much folding may add to the file, or 'unlimited'");
  command.flag("--fold-with-ort", settings.foldWithOrt,
               "Fold with ONNX Runtime what Graft has no kernel for");
  command.flag("--emit-functions", settings.emitFunctions,
               "Write the bodies of declared operators into the model");
  command.option("--max-rewrites", "N", settings.maxRewrites, "Stop applying rules after N rewrites");
  command.option("--explain", "RULE", settings.explain, "Say why a rule did not fire where it nearly did");
  model.addPassFlags(command);
  command.onRun([&] { return optimize(model, flags); });
}

} // namespace graft::cli
