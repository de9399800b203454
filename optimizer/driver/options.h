// What a user can ask of the driver, and the table from which the flags and Python's keywords are made.
#pragma once

#include "graft/optimizer.h"
#include "graft/pass_context.h"
#include "optimizer/driver/field.h"
#include "optimizer/interface/edits.h"
#include "optimizer/precision/convert_types.h"

namespace graft::driver {

struct Options {
  std::vector<std::string> ruleFiles, importPaths, plugins, enabled;
  /// Lists of passes. Without any, the default pipeline runs.
  std::vector<std::string> passes;
  precision::Options precision;
  /// Parts of outputs, such as `logits[:, -1:]`.
  std::vector<std::string> take;
  interface::Edits edits;
  /// Its name may be that of a file, until Driver::load() has read it.
  TargetOptions target;
  std::vector<std::string> inputShapes, dims;
  /// What the passes themselves read.
  Settings settings;
};

struct Setting {
  /// The commands that have the flag.
  enum class Group : uint8_t {
    /// `opt`, `list` and `check`.
    Loading,
    /// `opt` and `list`.
    Sets,
    /// `opt`.
    Pipeline,
    /// All that run passes.
    Passes,
  };

  Group group;
  /// The placeholder stands for the value in the help.
  const char *flag, *placeholder, *keyword;
  Field field;
  const char* help;
};

/// Every setting, bound to its place in `options`.
std::vector<Setting> settingsOf(Options& options);

} // namespace graft::driver
