// Passes by name, with their options.
#pragma once

#include "graft/pass.h"

#include <functional>
#include <map>

namespace graft {

struct OptionInfo {
  enum class Kind : uint8_t {
    /// `name`, `name=true` or `name=false`.
    Flag,
    /// An integer that is not negative.
    Count,
    Integer,
    Number,
    Text,
    /// `name=a,b,c`.
    List,
  };

  std::string name;
  Kind kind = Kind::Text;
  /// As a user would write it. Empty means false, zero or nothing.
  std::string defaultValue;
  std::string help;
};

/// The values of a pass's options, given or default, each already checked against its kind. Asking for an
/// option that the pass did not declare is a bug.
class PassOptions {
public:
  /// `text` is what stands between the braces: `name=value` pairs, parted by spaces or commas.
  static Result<PassOptions> parse(std::span<const OptionInfo> declared, std::string_view text);

  bool isGiven(std::string_view name) const;
  bool flag(std::string_view name) const;
  /// Of a Count too.
  int64_t integer(std::string_view name) const;
  double number(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;

private:
  struct Entry {
    std::string name, value;
    bool isGiven = false;
  };
  const Entry& entry(std::string_view name) const;

  std::vector<Entry> entries_;
};

struct PassRegistration {
  PassInfo info;
  std::vector<OptionInfo> options;
  /// Where the default pipeline runs it, beside its own passes. Nothing if it does not.
  std::optional<Stage> stage;
  std::function<Result<PassPtr>(const PassOptions&)> create;
};

class PassRegistry {
public:
  /// Refuses a name that is taken, or that a list of passes could not spell.
  Status add(PassRegistration registration);
  /// A pass without options.
  Status add(PassPtr pass, std::optional<Stage> stage = std::nullopt);

  /// In order of registration. Adding a pass moves them.
  std::span<const PassRegistration> all() const { return registrations_; }
  const PassRegistration* find(std::string_view name) const;
  std::vector<std::string_view> names() const;

  /// create("cse", "size-limit=10").
  Result<PassPtr> create(std::string_view name, std::string_view options = {}) const;
  /// The passes that were registered for `stage`, in order and with their default options.
  Result<std::vector<PassPtr>> createStage(Stage stage) const;
  /// The sequence that a list stands for: `inline,repeat{steps=3}(cse{size-limit=10},dead-code)`.
  Result<PassPtr> parsePipeline(std::string_view text) const;

private:
  std::vector<PassRegistration> registrations_;
  std::map<std::string, size_t, std::less<>> positions_;
};

} // namespace graft
