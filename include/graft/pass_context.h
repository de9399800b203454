// The settings and the records of one run of passes.
#pragma once

#include "graft/result.h"

#include <cstdint>
#include <functional>
#include <map>

namespace graft {

class Model;
class Pass;

enum class LogLevel : uint8_t { Error, Warning, Info, Debug };

/// "error", "warning", "info" or "debug", as a flag or GRAFT_LOG gives it.
Result<LogLevel> logLevelNamed(std::string_view name);

/// Sees each pass that runs, but not the sequences and repetitions around it. A failure ends the run.
class PassObserver {
public:
  virtual ~PassObserver() = default;

  virtual Status beforePass(const Pass& /*pass*/, const Model& /*model*/) { return {}; }
  /// `model` is the result, which from a functional pass is another object.
  virtual Status afterPass(const Pass& /*pass*/, const Model& /*model*/, size_t /*changes*/) { return {}; }
};

struct Settings {
  /// Lets rules with `precision = fast` fire.
  bool fastMath = false;
  /// Passes and rules to leave out. A rule is named as `rule` or `set.rule`.
  std::vector<std::string> skip;
  /// Rules stop firing after so many rewrites in all.
  std::optional<uint64_t> maxRewrites;
  /// The bytes by which folding may make the model grow; nothing means no limit.
  std::optional<uint64_t> maxFoldGrowth = uint64_t{128} << 10;
  /// Folds with ONNX Runtime what Graft has no kernel for.
  bool foldWithOrt = false;
  /// Writes the bodies of declared operators into the model.
  bool emitFunctions = false;
  /// The rule whose near misses are reported.
  std::string explain;
  /// Checks the IR after each pass, and that the pass told the truth about changing it.
  bool verifyEach = false;
  /// A folder that receives the model before and after each pass that changes it, in numbered files.
  std::string dumpDirectory;
  /// Measures the time of each rule, which slows matching a little.
  bool timeRules = false;

  LogLevel logLevel = LogLevel::Warning;
  /// Receives warnings, and as notes the lines of the log. Without it they are dropped.
  std::function<void(const Diagnostic&)> onDiagnostic;

  /// Takes an input's dim that is named like a formula, such as `past + 1`, to have that formula's size.
  bool trustDimNames = false;
  /// Values for the rules' `param` items, written as in a rule: `{{"lanes", "32"}, {"tile", "[4, 8]"}}`. A
  /// string needs no quotes.
  std::map<std::string, std::string> params;
};

struct RuleStatistics {
  std::string set, rule;
  uint64_t tries = 0, hits = 0;
  double seconds = 0;
};

struct PassStatistics {
  std::string pass;
  uint64_t runs = 0, changes = 0;
  double seconds = 0;
};

struct Statistics {
  /// One entry a name, in order of first run.
  std::vector<PassStatistics> passes;
  std::vector<RuleStatistics> rules;
  /// By all rules together.
  uint64_t rewrites = 0;
};

class PassContext {
public:
  explicit PassContext(Settings settings = {}) : settings(std::move(settings)) {}

  /// Whether Settings::skip holds exactly this name.
  bool isSkipped(std::string_view name) const;
  void warn(std::string place, std::string message) const;
  bool logs(LogLevel level) const { return level <= settings.logLevel && settings.onDiagnostic; }
  void log(LogLevel level, std::string message) const;

  Settings settings;
  Statistics statistics;
  /// Not owned.
  std::vector<PassObserver*> observers;

private:
  friend class PassRunner;
  /// Passes begun so far, which numbers the lines of the log and the dumps.
  size_t passCount_ = 0;
  bool warnedOfTraining_ = false;
};

} // namespace graft
