// Everything that happens around one run of one pass.
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/pipeline.h"
#include "graft/traversal.h"
#include "runtime/ir/opaque.h"
#include "runtime/pass/dim_names.h"
#include "runtime/support/interrupt.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <chrono>

namespace graft {
namespace {

/// Training information, and the Gradient operator, name values in strings that no pass would keep up to
/// date.
bool isTrainingModel(const Model& model) {
  bool trains = !model.trainingInfo.empty();
  if (!trains && model.graph().opset(trainingDomain) != 0)
    walk(model, [&](Node& node) {
      trains |= node.operatorName().domain == trainingDomain && node.operatorName().type == "Gradient";
    });
  return trains;
}

PassStatistics& statisticsOf(const Pass& pass, Statistics& statistics) {
  const auto found = std::ranges::find(statistics.passes, pass.info().name, &PassStatistics::pass);
  if (found != statistics.passes.end()) return *found;
  return statistics.passes.emplace_back(PassStatistics{.pass = pass.info().name});
}

} // namespace

class PassRunner {
public:
  PassRunner(const Pass& pass, Model& model, PassContext& context)
      : pass_(pass), model_(model), context_(context), settings_(context.settings) {}

  Result<PassResult> run() {
    if (context_.isSkipped(pass_.info().name)) {
      context_.log(LogLevel::Debug, concat(label(), " is skipped"));
      return PassResult{};
    }
    InterruptScope::poll();
    setTrustsDimNames(model_, settings_.trustDimNames);
    if (pass_.isComposite()) return runBetweenConditions();
    if (!pass_.info().readOnly && isTrainingModel(model_)) {
      if (!std::exchange(context_.warnedOfTraining_, true))
        context_.warn("", "the model holds training information, so it is left as it is");
      return PassResult{};
    }
    GRAFT_TRY(begin());
    const auto start = std::chrono::steady_clock::now();
    GRAFT_ASSIGN(PassResult result, runBetweenConditions());
    record(result.changes, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    GRAFT_TRY(finish(result));
    return result;
  }

private:
  std::string label() const { return concat("pass ", quote(pass_.info().name)); }
  const Model& outcomeOf(const PassResult& result) const {
    return result.replacement ? *result.replacement : model_;
  }

  Status blame(const Status& status, std::string_view prefix) const {
    return status ? status : status.within(concat(prefix, label()));
  }

  Result<PassResult> runBetweenConditions() {
    GRAFT_TRY(blame(pass_.checkPreconditions(model_), "precondition of "));
    Result<PassResult> result = pass_.run(model_, context_);
    if (!result) return pass_.isComposite() ? result.status() : blame(result.status(), "");
    GRAFT_TRY(blame(pass_.checkPostconditions(outcomeOf(*result)), "postcondition of "));
    return result;
  }

  Status begin() {
    number_ = ++context_.passCount_;
    revision_ = model_.revision();
    if (context_.logs(LogLevel::Debug))
      context_.log(LogLevel::Debug, concat('#', number_, ' ', label(), " begins"));
    if (settings_.verifyEach) {
      GRAFT_ASSIGN(outline_, encodeOutline(model_));
    }
    // Written now, so that it is there if the pass fails.
    if (!settings_.dumpDirectory.empty()) {
      GRAFT_ASSIGN(dumpBefore_, dump(model_, "before"));
    }
    for (PassObserver* observer : context_.observers)
      GRAFT_TRY(observer->beforePass(pass_, model_));
    return {};
  }

  void record(size_t changes, double seconds) {
    PassStatistics& statistics = statisticsOf(pass_, context_.statistics);
    ++statistics.runs;
    statistics.changes += changes;
    statistics.seconds += seconds;
    if (context_.logs(LogLevel::Info))
      context_.log(LogLevel::Info, concat('#', number_, ' ', label(), ": ", counted(changes, "change"),
                                          " in ", static_cast<uint64_t>(seconds * 1e6), " us"));
  }

  Status finish(const PassResult& result) {
    const Model& outcome = outcomeOf(result);
    if (!settings_.dumpDirectory.empty() && result.changes != 0) GRAFT_TRY(dump(outcome, "after"));
    if (settings_.verifyEach) {
      GRAFT_TRY(blame(verify(outcome), "after "));
      GRAFT_TRY(blame(checkReport(result), ""));
    }
    if (!settings_.dumpDirectory.empty() && result.changes == 0) discardDumpBefore();
    for (PassObserver* observer : context_.observers)
      GRAFT_TRY(observer->afterPass(pass_, outcome, result.changes));
    return {};
  }

  Status checkReport(const PassResult& result) const {
    const bool edited = model_.revision() != revision_;
    if (edited && result.replacement)
      return failure("", "it returned a new model, but edited the old one too");
    if (edited && pass_.info().readOnly) return failure("", "it is marked read-only, but edited the model");
    // The revision misses names and notes, and counts edits that were undone; the serialized form does
    // neither.
    GRAFT_ASSIGN(const ModelOutline after, encodeOutline(outcomeOf(result)));
    const bool differs = after.bytes != outline_.bytes || after.weights != outline_.weights;
    if (differs && result.changes == 0) return failure("", "it reported no change, but the model changed");
    if (!differs && !edited && result.changes != 0)
      return failure(
          "", concat("it reported ", counted(result.changes, "change"), ", but the model is the same"));
    return {};
  }

  std::string dumpPath(std::string_view moment) const {
    std::string name = pass_.info().name;
    std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c) && c != '-'; }, '_');
    const std::string digits = concat(number_);
    const std::string padding(digits.size() < 3 ? 3 - digits.size() : 0, '0');
    return concat(settings_.dumpDirectory, '/', padding, digits, '-', name, '.', moment, ".onnx");
  }

  Result<SavedModel> dump(const Model& model, std::string_view moment) const {
    if (const std::error_code error = llvm::sys::fs::create_directories(settings_.dumpDirectory))
      return failure(settings_.dumpDirectory, concat("cannot create the folder: ", error.message()));
    return saveModel(model, dumpPath(moment));
  }

  void discardDumpBefore() const {
    for (const std::string& path : {dumpPath("before"), dumpBefore_.dataPath})
      if (!path.empty() && llvm::sys::fs::remove(path)) context_.warn(path, "cannot remove the file");
  }

  const Pass& pass_;
  Model& model_;
  PassContext& context_;
  const Settings& settings_;
  size_t number_ = 0;
  uint64_t revision_ = 0;
  ModelOutline outline_;
  SavedModel dumpBefore_;
};

Result<PassResult> runPass(const Pass& pass, Model& model, PassContext& context) {
  return PassRunner(pass, model, context).run();
}

Result<size_t> runPass(const Pass& pass, std::unique_ptr<Model>& model, PassContext& context) {
  GRAFT_ASSIGN(PassResult result, runPass(pass, *model, context));
  if (result.replacement) model = std::move(result.replacement);
  return result.changes;
}

} // namespace graft
