#include "optimizer/driver/driver.h"

#include "graft/clone.h"
#include "graft/encodings.h"
#include "graft/load_rules.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "optimizer/batch/input_shapes.h"
#include "optimizer/take/take.h"
#include "runtime/match/params.h"
#include "runtime/shape/check_types.h"
#include "runtime/support/text.h"
#include "runtime/target/search.h"
#include "runtime/verify/alignment.h"

#include <algorithm>

namespace graft::driver {
namespace {

/// Refuses a name that is no pass, set or rule.
Status checkNames(const Optimizer& optimizer, std::span<const std::string> names) {
  if (names.empty()) return {};
  GRAFT_ASSIGN(const PassRegistry registry, optimizer.registry());
  std::vector<std::string_view> known = registry.names();
  std::vector<RuleInfo> rules;
  for (const RuleSetPtr& set : optimizer.ruleSets())
    rules.insert(rules.end(), set->rules().begin(), set->rules().end());
  const std::vector<RuleSetPtr> lowerings = optimizer.lowerings();
  for (const RuleSetPtr& set : lowerings) {
    known.push_back(set->info().name);
    rules.insert(rules.end(), set->rules().begin(), set->rules().end());
  }
  rules.push_back(target::functionBodyRule);
  for (const RuleInfo& rule : rules)
    known.push_back(rule.name);
  for (const std::string& name : names)
    if (std::ranges::count(known, name) == 0 &&
        std::ranges::none_of(rules, [&](const RuleInfo& rule) { return rule.isNamed(name); }))
      return failure("", concat("there is no pass or rule ", quote(name), didYouMean(name, known)));
  return {};
}

Status report(const interpret::LoadedRules& rules,
              const std::function<void(const Diagnostic&)>& onDiagnostic) {
  if (onDiagnostic) std::ranges::for_each(rules.diagnostics, onDiagnostic);
  if (rules.ok) return {};
  const auto errors = std::ranges::count(rules.diagnostics, Severity::Error, &Diagnostic::severity);
  return failure("", concat(counted(errors, "error"), " in the rules"));
}

/// The passes that `steps` name and then the conversion of types, all within the target.
Result<PassPtr> pipelineOf(const Optimizer& optimizer, const Options& options,
                           std::vector<std::string> steps) {
  if (!options.precision.isAsked()) return optimizer.pipeline(options.target, join(steps, ","));
  GRAFT_ASSIGN(const PassRegistry registry, optimizer.registry());
  GRAFT_ASSIGN(const PassPtr simplify, options.passes.empty() ? registry.create("default") : sequence({}));
  Result<PassPtr> conversion = precision::createPass(options.precision, simplify);
  GRAFT_TRY(conversion.status().within("--dtype"));
  Optimizer extended = optimizer;
  GRAFT_TRY(extended.add(*conversion, std::nullopt));
  steps.push_back((*conversion)->info().name);
  return extended.pipeline(options.target, join(steps, ","));
}

} // namespace

Result<Library> loadLibrary(const Options& options) {
  Library library;
  std::vector<std::string> paths = options.plugins;
  std::ranges::move(defaultPluginPaths(), std::back_inserter(paths));
  GRAFT_ASSIGN(library.plugins, loadPlugins(paths));
  library.loadOptions = {.importPaths = options.importPaths, .natives = library.plugins.natives};
  if (!options.ruleFiles.empty())
    library.rules = interpret::loadRules(options.ruleFiles, library.loadOptions);
  GRAFT_TRY(report(library.rules, options.settings.onDiagnostic));
  return library;
}

Status Driver::load() {
  // The name of a target has neither a dot nor a slash.
  std::string& wanted = options.target.name;
  const bool isFile = wanted.find_first_of("./") != std::string::npos;
  if (isFile && std::ranges::count(options.ruleFiles, wanted) == 0) options.ruleFiles.push_back(wanted);
  GRAFT_ASSIGN(library_, loadLibrary(options));
  if (isFile) {
    const sema::Program& program =
        *library_.rules.programs[std::ranges::find(options.ruleFiles, wanted) - options.ruleFiles.begin()];
    if (program.targets.empty()) return failure(wanted, "the file has no 'target' item");
    wanted = program.targets.back().set.name;
  }
  for (const std::string& set : options.enabled)
    GRAFT_TRY(optimizer_.enable(set));
  // A file's set takes the place of the one that a plugin has compiled from it, so that it can be edited.
  for (const RuleSetPtr& compiled : library_.plugins.ruleSets) {
    const auto isNamesake = [&](const RuleSetPtr& set) {
      return set->info().name == compiled->info().name &&
             target::isTarget(*set) == target::isTarget(*compiled);
    };
    if (std::ranges::none_of(library_.rules.sets, isNamesake)) GRAFT_TRY(optimizer_.add(compiled));
  }
  for (const PassRegistration& pass : library_.plugins.passes)
    GRAFT_TRY(optimizer_.add(pass));
  for (const RuleSetPtr& set : library_.rules.sets)
    GRAFT_TRY(optimizer_.add(set));
  loadedSets_ = optimizer_.ruleSets();
  std::vector<RuleSetPtr> added = library_.rules.sets;
  added.insert(added.end(), library_.plugins.ruleSets.begin(), library_.plugins.ruleSets.end());
  // The built-in targets have params too.
  std::ranges::copy(optimizer_.targets(), std::back_inserter(added));
  return match::checkParams(added, options.settings.params);
}

Status Driver::choosePasses(PassPtr own) {
  GRAFT_TRY(checkNames(optimizer_, options.settings.skip).within("--skip"));
  isDefaultPipeline_ = !own && options.passes.empty();
  std::vector<std::string> steps = isDefaultPipeline_ ? std::vector<std::string>{"default"} : options.passes;
  // No passes leave only what the target asks for.
  std::erase(steps, "");
  GRAFT_ASSIGN(const PassPtr named, pipelineOf(optimizer_, options, std::move(steps)));
  pipeline_ = interface::withEdits(own ? sequence({named, std::move(own)}) : named, options.edits);
  return {};
}

Result<size_t> Driver::run(std::unique_ptr<Model>& model, PassContext& context) const {
  Shapes::of(*model).setRegistry(library_.plugins.shapeFunctions);
  GRAFT_TRY(batch::changeInputShapes(model, options.inputShapes, options.dims, context));
  GRAFT_TRY(take::takeParts(model, options.take, context));
  GRAFT_ASSIGN(const size_t changes, runPass(*pipeline_, model, context));
  // The default pipeline has checked already.
  if (maySave && !isDefaultPipeline_ && !context.isSkipped("check-types"))
    GRAFT_TRY(shape::checkTypes(*model));
  return changes;
}

Result<std::unique_ptr<Model>> Driver::runnableCopy(const Model& model) const {
  GRAFT_ASSIGN(std::unique_ptr<Model> copy, clone(model));
  GRAFT_TRY(addDeclaredFunctions(*copy, loadedSets_));
  return copy;
}

Result<verification::Finding> Driver::compare(const Model& first, const Model& second,
                                              Verification how) const {
  const auto comparableCopy = [&](const Model& model) -> Result<std::unique_ptr<Model>> {
    GRAFT_ASSIGN(std::unique_ptr<Model> copy, runnableCopy(model));
    if (how.isResult) GRAFT_TRY(verification::align(*copy, first, second));
    GRAFT_TRY(insertFakeQuantization(*copy));
    return copy;
  };
  GRAFT_ASSIGN(const auto reference, comparableCopy(first));
  GRAFT_ASSIGN(const auto candidate, comparableCopy(second));
  if (!how.inputs.empty()) {
    GRAFT_ASSIGN(how.options.feeds, loadFeeds(how.inputs, *reference));
  }
  const auto blame = [&](FunctionRef<bool(const Model&)> differs) -> std::optional<Diagnostic> {
    if (!how.redo) return std::nullopt;
    // The models on the way can be run only with the bodies of their declared operators.
    Settings settings = options.settings;
    settings.emitFunctions = true;
    return verification::findCulprit(how.redo, settings, [&](const Model& model) {
      const Result<std::unique_ptr<Model>> copy = comparableCopy(model);
      return copy && differs(**copy);
    });
  };
  return verification::compareAndBlame(*reference, *candidate, how.options, blame);
}

Result<std::string> Driver::time(const Model& first, const Model& second, const std::string& inputs,
                                 verification::TimingOptions how) const {
  GRAFT_ASSIGN(const auto before, runnableCopy(first));
  GRAFT_ASSIGN(const auto after, runnableCopy(second));
  for (Model* copy : {before.get(), after.get()})
    GRAFT_TRY(verification::align(*copy, first, second));
  if (!inputs.empty()) {
    GRAFT_ASSIGN(std::vector<Feed> feeds, loadFeeds(inputs, *before));
    how.feed = std::move(feeds.front());
  }
  return verification::reportLatency(*before, *after, how);
}

Status addEncodingsFile(const Model& model, const std::string& path, SaveOptions& options) {
  if (!hasEncodings(model)) return {};
  GRAFT_ASSIGN(std::string json, serializeEncodings(model));
  options.companions.push_back({encodingsPathFor(path), std::move(json)});
  return {};
}

} // namespace graft::driver

graft::Result<std::vector<graft::RuleSetPtr>> graft::loadRuleFiles(std::span<const std::string> paths,
                                                                   const RuleLoadOptions& options) {
  interpret::LoadedRules rules = interpret::loadRules(paths, {options.importPaths, options.natives});
  GRAFT_TRY(driver::report(rules, options.onDiagnostic));
  return std::move(rules.sets);
}
