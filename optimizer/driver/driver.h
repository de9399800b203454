// What the program and the Python module both do: load rules and plugins, run passes, and compare the result.
#pragma once

#include "compiler/interpret/load.h"
#include "graft/io.h"
#include "graft/optimizer.h"
#include "graft/plugin.h"
#include "optimizer/driver/options.h"
#include "runtime/verify/bisect.h"
#include "runtime/verify/compare.h"
#include "runtime/verify/latency.h"

namespace graft::driver {

/// What the options bring from outside.
struct Library {
  Plugins plugins;
  interpret::LoadOptions loadOptions;
  interpret::LoadedRules rules{.ok = true};
};

/// The errors and warnings of rule files go to `onDiagnostic`; the failure only counts the errors.
Result<Library> loadLibrary(const Options& options);

struct Verification {
  CompareOptions options;
  /// A file or folder for loadFeeds(), which takes the place of the options' feeds.
  std::string inputs;
  /// Whether passes made the second model from the first, so that what they recorded applies (alignment.h).
  bool isResult = true;
  /// If it is given, the pass or rewrite at fault is searched for.
  verification::Redo redo;
};

/// Call load(), choosePasses() and run() in this order. Without load() it knows only the standard passes.
class Driver {
public:
  Status load();
  /// Builds the pipeline that the options ask for, with `own` in the place of their passes. A failure means
  /// that an option names something that does not exist.
  Status choosePasses(PassPtr own = nullptr);
  /// Returns the number of changes.
  Result<size_t> run(std::unique_ptr<Model>& model, PassContext& context) const;
  /// Runs both models, with the bodies of declared operators and with tensors rounded as encodings say.
  Result<verification::Finding> compare(const Model& first, const Model& second, Verification how) const;
  /// reportLatency() of the models that compare() runs, but without the rounding. `inputs` is for
  /// loadFeeds().
  Result<std::string> time(const Model& first, const Model& second, const std::string& inputs,
                           verification::TimingOptions how) const;

  bool isDefaultPipeline() const { return isDefaultPipeline_; }
  const Library& library() const { return library_; }
  const Optimizer& optimizer() const { return optimizer_; }

  Options options;
  /// A result that may be saved must load, so run() checks its types, whichever passes made it.
  bool maySave = true;

private:
  Result<std::unique_ptr<Model>> runnableCopy(const Model& model) const;

  Library library_;
  Optimizer optimizer_;
  std::vector<RuleSetPtr> loadedSets_;
  PassPtr pipeline_;
  bool isDefaultPipeline_ = true;
};

/// Has the model's encodings, if it has any, saved beside `path`.
Status addEncodingsFile(const Model& model, const std::string& path, SaveOptions& options);

} // namespace graft::driver
