// A subcommand's flags. CLI11 takes ten seconds to compile, so one file hides it behind this.
#pragma once

#include "optimizer/driver/options.h"

#include <span>

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
} // namespace CLI

namespace graft::cli {

enum ExitStatus : int { Done = 0, Failed = 1, BadUsage = 2 };

using driver::commaList;
using Group = driver::Setting::Group;

class Command {
public:
  explicit Command(CLI::App& app) : app_(&app) {}

  /// `examples` are whole command lines, one a line.
  void describe(std::string summary, std::string_view examples);

  /// Flag variables that live as long as the command.
  template <class Flags>
  Flags& own() {
    auto flags = std::make_shared<Flags>();
    owned_.push_back(flags);
    return *flags;
  }

  /// Required.
  void positional(std::string name, std::string& target, std::string help);
  void positional(std::string name, std::vector<std::string>& target, std::string help);

  /// `names` is "-o,--output". `placeholder` stands for the value in the help.
  void flag(std::string names, bool& target, std::string help);
  void option(std::string names, std::string placeholder, const driver::Field& target, std::string help);
  /// The flags of the driver's settings in these groups.
  void settings(driver::Options& target, std::initializer_list<Group> groups);
  /// `--name` sets `target` to "text", and `--name=json` to "json".
  void formatFlag(const std::string& name, std::string& target, std::string help);

  /// Once it runs: whether no flag or positional argument was given but these.
  bool hasOnly(std::initializer_list<std::string_view> names) const;

  void onRun(std::function<ExitStatus()> action) { action_ = std::move(action); }
  ExitStatus run() const { return action_(); }

private:
  CLI::App* app_;
  std::vector<std::shared_ptr<void>> owned_;
  std::function<ExitStatus()> action_;
};

struct CommandEntry {
  const char* name;
  void (*define)(Command&);
};

/// Parses the command line, and runs the subcommand that it names.
int runCommandLine(int argc, char** argv, std::span<const CommandEntry> commands);

/// Writes to standard error.
void print(const Diagnostic& diagnostic);
/// Prints a failure.
ExitStatus exitWith(const Status& status);
ExitStatus badUsage(std::string message);

} // namespace graft::cli
