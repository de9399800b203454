// Shared libraries that bring rule sets, passes, native functions and shape functions. graft_add_plugin()
// builds one.
#pragma once

#include "graft/natives.h"
#include "graft/pass_registry.h"
#include "graft/rule_set.h"
#include "graft/shapes.h"
#include "graft/version.h"

namespace graft {

/// What plugins have brought, in the order in which they were loaded.
struct Plugins {
  /// Each runs at its own stage.
  std::vector<RuleSetPtr> ruleSets;
  std::vector<PassRegistration> passes;
  Natives natives;
  ShapeRegistry shapeFunctions;

  /// With a stage, the default pipeline runs the pass there.
  void add(PassPtr pass, std::optional<Stage> stage = std::nullopt);
};

/// Loads each path in turn: a file, or the .so files of a folder in order of name. A library that comes up
/// again is passed over. Refuses a missing path, another version's plugin, and a name that two plugins give
/// to a set, a pass or a native function. The libraries stay loaded.
Result<Plugins> loadPlugins(std::span<const std::string> paths);

/// What `graft` loads unasked: the entries of GRAFT_PLUGIN_PATH, then graft/plugins beside the runtime
/// library. Those that do not exist are left out.
std::vector<std::string> defaultPluginPaths();

} // namespace graft

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
/// Starts the function in which a plugin adds what is not in its rules:
///
///     GRAFT_PLUGIN(plugin) { plugin.add(std::make_shared<MyPass>(), graft::Stage::Final); }
#define GRAFT_PLUGIN(plugin)                                                                                 \
  extern "C" [[gnu::visibility("default")]] void graftPluginMain(::graft::Plugins& plugin)
// NOLINTEND(bugprone-macro-parentheses)
