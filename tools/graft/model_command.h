// What the commands that read a model, change it and write it have in common.
#pragma once

#include "tools/graft/verify_flags.h"

namespace graft::cli {

/// Reads a model from a path, or for "-" from standard input, which holds text unless it `isBinary`.
/// Warnings are printed.
Result<std::unique_ptr<Model>> readModel(const std::string& path, bool isBinary = false,
                                         bool mergesRepeats = false);

class ModelCommand {
public:
  /// It may run again on a fresh copy of the input, when `--verify` looks for the rewrite at fault.
  using Transform = std::function<Status(std::unique_ptr<Model>&, PassContext&)>;

  /// Adds the input, `-o`, `--binary`, `--external-data`, `--encodings`, `--block-order`, `--trace` and the
  /// flags of `--verify`.
  static ModelCommand& addTo(Command& command);
  /// For a command that runs passes: adds the driver's settings for those, `--stats`, `--report`,
  /// `--log-level` and `--quiet`, and turns on the table of operators.
  void addPassFlags(Command& command);

  /// Loads, transforms, verifies if asked, and saves. Nothing is written after a failure.
  ExitStatus run(const Transform& transform);
  /// The same with the driver's passes, or with `own` in their place.
  ExitStatus runPasses(PassPtr own = nullptr);

  std::string input, output;
  driver::Driver driver;
  /// With false, and no `-o`, the model is not printed.
  bool printsModel = true;
  /// The passes begin with `cse{quick}`, and nothing looks at the model before, so the reader may do that.
  bool mergesRepeats = false;
  /// Sees the passes that make the result, but not those that `--verify` runs again.
  std::vector<PassObserver*> observers;
  /// Runs once the result is known to be good, before it is saved.
  std::function<Status(const Model&, const Statistics&)> onResult;

private:
  Status execute(const Transform& transform);
  Result<std::unique_ptr<Model>> load() const;
  Status compare(const Model& original, const Model& result, const Transform& transform) const;
  /// Returns the number of bytes written, if it writes any.
  Result<std::optional<uint64_t>> save(const Model& model) const;

  VerifyFlags verifyFlags_;
  std::string encodings_, blockOrder_, trace_, report_, statisticsFormat_, logLevel_;
  bool isBinary_ = false, externalData_ = false, summarizes_ = false, quiet_ = false;
};

} // namespace graft::cli
