#include "compiler/interpret/explain.h"
#include "tools/graft/model_command.h"

#include <algorithm>

namespace graft::cli {
namespace {

ExitStatus optimize(ModelCommand& command) {
  driver::Driver& driver = command.driver;
  if (const Status loaded = driver.load(); !loaded) return exitWith(loaded);
  if (driver.options.settings.explain.empty()) return command.runPasses();

  PassContext explained(driver.options.settings);
  interpret::Explainer explainer(explained, driver.library().loadOptions);
  if (const Status known = explainer.checkName(driver.optimizer().ruleSets()); !known)
    return badUsage(known.error().message);
  command.observers.push_back(&explainer);
  command.onResult = [&](const Model&, const Statistics& statistics) {
    explained.statistics = statistics;
    return Status();
  };
  const ExitStatus status = command.runPasses();
  if (status == Done) std::ranges::for_each(explainer.report(), print);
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
  command.settings(model.driver.options, {Group::Sets, Group::Loading, Group::Pipeline});
  command.option("--explain", "RULE", model.driver.options.settings.explain,
                 "Say why a rule did not fire where it nearly did");
  model.addPassFlags(command);
  command.onRun([&] { return optimize(model); });
}

} // namespace graft::cli
