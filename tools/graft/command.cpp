#include "tools/graft/command.h"

#include "graft/version.h"
#include "runtime/support/text.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdio>
#include <deque>

namespace graft::cli {
namespace {

constexpr std::string_view overview = "graft opt model.onnx -o smaller.onnx --verify\n"
                                      "graft opt model.onnx -o out.onnx --rules my.rules --stats\n"
                                      "graft check my.rules\n"
                                      "graft opt --help";

/// CLI11 would reflow the examples.
class Formatter : public CLI::Formatter {
public:
  Formatter() {
    column_width(34);
    right_column_width(76);
    enable_description_formatting(false);
    enable_footer_formatting(false);
  }

  /// Leaves out the value that a flag such as --stats has when it is given none.
  std::string make_option_name(const CLI::Option* option, bool isPositional) const override {
    const std::string name = CLI::Formatter::make_option_name(option, isPositional);
    return name.substr(0, name.find('{'));
  }
};

std::string exampleSection(std::string_view examples) {
  std::string text = "EXAMPLES:";
  for (const llvm::StringRef line : llvm::split(examples, '\n'))
    if (!line.empty()) text += "\n  " + line.str();
  return text;
}

/// The complaint about the first argument that nothing took, with what it may have meant.
std::string describeLeftover(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> known;
  const bool isFlag = argument.starts_with('-');
  if (isFlag) {
    for (const CLI::Option* option : app.get_options())
      for (const std::string& name : option->get_lnames())
        known.push_back("--" + name);
  } else {
    for (const CLI::App* command : app.get_subcommands(nullptr))
      known.push_back(command->get_name());
  }
  const std::string typed = isFlag ? argument.substr(0, argument.find('=')) : argument;
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  return concat(isFlag             ? "unknown flag "
                : app.get_parent() ? "unexpected argument "
                                   : "unknown command ",
                quote(typed), didYouMean(typed, candidates));
}

} // namespace

void Command::describe(std::string summary, std::string_view examples) {
  app_->description(std::move(summary))->footer(exampleSection(examples));
}

void Command::positional(std::string name, std::string& target, std::string help) {
  app_->add_option(std::move(name), target, std::move(help))->type_name("")->required();
}

void Command::positional(std::string name, std::vector<std::string>& target, std::string help) {
  app_->add_option(std::move(name), target, std::move(help))->type_name("")->required();
}

void Command::flag(std::string names, bool& target, std::string help) {
  app_->add_flag(std::move(names), target, std::move(help));
}

void Command::option(std::string names, std::string placeholder, const driver::Field& target,
                     std::string help) {
  using enum driver::Field::Kind;
  if (target.kind == Switch) return flag(std::move(names), *target.isOn, std::move(help));
  const auto set = [names, target](const std::string& text) {
    if (const Status status = target.set(names, text); !status)
      throw CLI::ValidationError(status.error().message);
  };
  const auto parse = [set, isList = target.kind == List](const std::string& text) {
    if (!isList) return set(text);
    for (const llvm::StringRef item : llvm::split(text, ','))
      if (!item.trim().empty()) set(item.trim().str());
  };
  app_->add_option_function<std::string>(std::move(names), parse, std::move(help))
      ->type_name(std::move(placeholder))
      ->trigger_on_parse(target.kind != Single);
}

void Command::settings(driver::Options& target, std::initializer_list<Group> groups) {
  target.settings.onDiagnostic = print;
  for (const driver::Setting& setting : driver::settingsOf(target))
    if (llvm::is_contained(groups, setting.group))
      option(setting.flag, setting.placeholder, setting.field, setting.help);
}

void Command::formatFlag(const std::string& name, std::string& target, std::string help) {
  app_->add_flag(name + "{text}", target, std::move(help))
      ->check(CLI::IsMember({"text", "json"}).description(""));
}

bool Command::hasOnly(std::initializer_list<std::string_view> names) const {
  return llvm::all_of(app_->parse_order(), [&](const CLI::Option* option) {
    return llvm::is_contained(names, option->get_name());
  });
}

int runCommandLine(int argc, char** argv, std::span<const CommandEntry> entries) {
  CLI::App app("Graft optimizes ONNX models with rewrite rules.", "graft");
  app.formatter(std::make_shared<Formatter>());
  app.set_version_flag("--version", concat("graft ", version()));
  app.allow_extras()->require_subcommand(0, 1)->footer(exampleSection(overview));
  std::deque<std::pair<CLI::App*, Command>> commands;
  // Defining a command takes as long as optimizing a small model.
  const auto named =
      std::ranges::find(entries, std::string_view(argc > 1 ? argv[1] : ""), &CommandEntry::name);
  for (const CommandEntry& entry : named == entries.end() ? entries : std::span(named, 1)) {
    CLI::App* subcommand = app.add_subcommand(entry.name);
    entry.define(commands.emplace_back(subcommand, Command(*subcommand)).second);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error) : badUsage(error.what());
  }
  if (!app.remaining().empty()) return badUsage(describeLeftover(app, app.remaining().front()));
  for (const auto& [subcommand, command] : commands) {
    if (!subcommand->parsed()) continue;
    if (subcommand->remaining_size() > 0)
      return badUsage(describeLeftover(*subcommand, subcommand->remaining().front()));
    const ExitStatus status = command.run();
    const bool isWritten = std::fflush(stdout) == 0 && !std::ferror(stdout);
    return isWritten ? status : exitWith(failure("standard output", "cannot write"));
  }
  std::fputs(app.help().c_str(), stderr);
  return BadUsage;
}

void print(const Diagnostic& diagnostic) {
  const std::string text = concat(diagnostic.place.empty() ? "graft: " : "", diagnostic.str());
  std::fwrite(text.data(), 1, text.size(), stderr);
}

ExitStatus exitWith(const Status& status) {
  if (status) return Done;
  print(status.error());
  return Failed;
}

ExitStatus badUsage(std::string message) {
  print({.message = std::move(message)});
  std::fputs("Run with --help for the flags and examples.\n", stderr);
  return BadUsage;
}

} // namespace graft::cli
