#include "graft/pass_registry.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace graft {
namespace {

using Kind = OptionInfo::Kind;

/// What `value` should have been, or "" if it is fine.
std::string_view unmetExpectation(Kind kind, llvm::StringRef value) {
  int64_t integer = 0;
  double number = 0;
  switch (kind) {
  case Kind::Flag: return value == "true" || value == "false" ? "" : "true or false";
  case Kind::Count:
    return !value.getAsInteger(10, integer) && integer >= 0 ? "" : "an integer that is not negative";
  case Kind::Integer: return !value.getAsInteger(10, integer) ? "" : "an integer";
  case Kind::Number: return !value.getAsDouble(number) && std::isfinite(number) ? "" : "a number";
  case Kind::Text:
  case Kind::List: break;
  }
  return "";
}

Status unknownOption(std::span<const OptionInfo> declared, std::string_view name) {
  if (declared.empty()) return failure("", concat("unknown option ", quote(name), "; it has no options"));
  std::vector<std::string_view> names;
  for (const OptionInfo& option : declared)
    names.push_back(option.name);
  const std::string hint = didYouMean(name, names);
  return failure("", concat("unknown option ", quote(name), hint.empty() ? "; it has " + join(names) : hint));
}

/// Splits off the first `name` or `name=value`. A comma ends it, except between the items of a list.
llvm::StringRef takeSetting(std::span<const OptionInfo> declared, llvm::StringRef& text) {
  size_t end = text.find_first_of(", ");
  const auto option =
      std::ranges::find(declared, std::string_view(text.take_front(end).split('=').first), &OptionInfo::name);
  if (option != declared.end() && option->kind == Kind::List)
    while (end < text.size() && text[end] == ',') {
      const size_t next = text.find_first_of(", =", end + 1);
      if (next < text.size() && text[next] == '=') break;
      end = next;
    }
  const llvm::StringRef setting = text.take_front(end);
  text = text.drop_front(setting.size());
  return setting;
}

} // namespace

Result<PassOptions> PassOptions::parse(std::span<const OptionInfo> declared, std::string_view text) {
  PassOptions options;
  for (const OptionInfo& option : declared)
    options.entries_.push_back({option.name, option.defaultValue});

  for (llvm::StringRef rest = text; !(rest = rest.ltrim(", ")).empty();) {
    const llvm::StringRef setting = takeSetting(declared, rest);
    auto [name, value] = setting.split('=');
    const auto option = std::ranges::find(declared, std::string_view(name), &OptionInfo::name);
    if (option == declared.end()) return unknownOption(declared, name);

    const auto refuse = [&](std::string_view why) {
      return failure("", concat("option ", quote(option->name), why));
    };
    if (!setting.contains('=')) {
      if (option->kind != Kind::Flag) return refuse(" needs a value");
      value = "true";
    }
    if (const std::string_view expected = unmetExpectation(option->kind, value); !expected.empty())
      return refuse(concat(" takes ", expected, ", not ", quote(value)));
    Entry& entry = options.entries_[option - declared.begin()];
    if (std::exchange(entry.isGiven, true)) return refuse(" is given twice");
    entry.value = value;
  }
  return options;
}

const PassOptions::Entry& PassOptions::entry(std::string_view name) const {
  static const Entry undeclared;
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  assert(found != entries_.end());
  return found != entries_.end() ? *found : undeclared;
}

bool PassOptions::isGiven(std::string_view name) const { return entry(name).isGiven; }

const std::string& PassOptions::text(std::string_view name) const { return entry(name).value; }

bool PassOptions::flag(std::string_view name) const { return text(name) == "true"; }

int64_t PassOptions::integer(std::string_view name) const {
  int64_t value = 0;
  return llvm::StringRef(text(name)).getAsInteger(10, value) ? 0 : value;
}

double PassOptions::number(std::string_view name) const {
  double value = 0;
  return llvm::StringRef(text(name)).getAsDouble(value) ? 0 : value;
}

std::vector<std::string> PassOptions::list(std::string_view name) const {
  llvm::SmallVector<llvm::StringRef> items;
  llvm::SplitString(text(name), items, ",");
  return {items.begin(), items.end()};
}

} // namespace graft
