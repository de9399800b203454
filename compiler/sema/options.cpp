#include "compiler/sema/options.h"

#include "compiler/sema/literals.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace graft::sema {
namespace {

using syntax::Messages;
using syntax::Option;
using Words = std::span<const std::string_view>;

constexpr std::string_view setOptions[] = {"stage", "once", "avoid_steps", "lowering"};
constexpr std::string_view targetOptions[] = {"opset", "prefer_opset"};
constexpr std::string_view ruleOptions[] = {"priority", "opset", "precision", "tolerance"};
// In the order of their enums.
constexpr std::string_view stages[] = {"before_shapes", "after_shapes", "after_fusion", "final"};
constexpr std::string_view precisions[] = {"exact", "rounding", "fast", "equal"};

std::optional<size_t> findWord(Span word, Words choices, std::string_view noun, Messages& messages) {
  if (const auto found = std::ranges::find(choices, word.text()); found != choices.end())
    return found - choices.begin();
  const std::string advice = didYouMean(word.text(), choices);
  messages.error(word, concat("unknown ", noun, ' ', quote(word.text()),
                              advice.empty() ? "; the choices are " + join(choices) : advice));
  return std::nullopt;
}

std::vector<const Option*> knownOptions(const syntax::Item& item, Words names, Messages& messages) {
  std::vector<const Option*> known;
  for (const Option& option : item.options) {
    if (!findWord(option.name, names, "option", messages)) continue;
    const std::string name = quote(option.name.text());
    const bool isSwitch = option.name.text() == "once" || option.name.text() == "avoid_steps" ||
                          option.name.text() == "lowering";
    if (std::ranges::any_of(known,
                            [&](const Option* other) { return other->name.text() == option.name.text(); }))
      messages.error(option.name, concat("option ", name, " is given twice"));
    else if (isSwitch == (option.value.file != nullptr))
      messages.error(option.span, concat("option ", name, isSwitch ? " takes no value" : " needs a value"));
    else
      known.push_back(&option);
  }
  return known;
}

void readOpsets(const Option& option, Rule& rule, Messages& messages) {
  if (!option.first.file && !option.dots.file) {
    messages.error(option.value, "'opset' takes a range such as 13.., ..12 or 11..17");
    return;
  }
  const std::optional<int64_t> first = option.first.file ? readInteger(option.first, messages) : oldestOpset;
  const std::optional<int64_t> last = option.last.file   ? readInteger(option.last, messages)
                                      : option.dots.file ? latestOpset
                                                         : first;
  if (!first || !last) return;
  const OpsetSet range{rule.opsets.bits & OpsetSet::between(*first, *last).bits};
  if (range.empty())
    messages.error(option.value,
                   concat("this range holds none of the opsets that rules serve, ", rule.opsets.str()));
  else
    rule.opsets = range;
  rule.namesOpsets = true;
}

} // namespace

Words optionWords(syntax::Item::Kind kind, std::string_view option) {
  if (option.empty() && kind == syntax::Item::Kind::Target) return targetOptions;
  if (option.empty()) return kind == syntax::Item::Kind::Rule ? Words(ruleOptions) : Words(setOptions);
  return option == "stage" ? Words(stages) : option == "precision" ? Words(precisions) : Words();
}

void readOptions(const syntax::Item& item, RuleSet& set, Messages& messages) {
  for (const Option* option : knownOptions(item, setOptions, messages)) {
    if (option->name.text() == "once")
      set.once = true;
    else if (option->name.text() == "avoid_steps")
      set.avoidsSteps = true;
    else if (option->name.text() == "lowering")
      // Lowerings may undo each other, so as a pass of its own the set takes one step.
      set.isLowering = set.once = true;
    else if (const std::optional<size_t> stage = findWord(option->value, stages, "stage", messages))
      set.stage = static_cast<Stage>(*stage);
  }
}

void readOptions(const syntax::Item& item, Target& target, Messages& messages) {
  for (const Option* option : knownOptions(item, targetOptions, messages)) {
    const bool isPreference = option->name.text() == "prefer_opset";
    if (isPreference && (!option->first.file || option->dots.file)) {
      messages.error(option->value, "'prefer_opset' takes one opset, such as 23");
      continue;
    }
    Rule range{.opsets = OpsetSet::between(oldestOpset, latestOpset)};
    readOpsets(*option, range, messages);
    if (isPreference)
      target.preferredOpset = std::countr_zero(range.opsets.bits);
    else
      target.opsets = range.opsets;
  }
}

void readOptions(const syntax::Item& item, Rule& rule, Messages& messages) {
  rule.opsets = OpsetSet::between(oldestOpset, latestOpset);
  for (const Option* option : knownOptions(item, ruleOptions, messages)) {
    if (option->name.text() == "opset") {
      readOpsets(*option, rule, messages);
    } else if (option->name.text() == "precision") {
      if (const std::optional<size_t> precision = findWord(option->value, precisions, "precision", messages))
        rule.precision = static_cast<Precision>(*precision);
    } else if (option->name.text() == "tolerance") {
      if (llvm::StringRef(option->value.text()).getAsDouble(rule.tolerance) ||
          !std::isfinite(rule.tolerance) || rule.tolerance < 0)
        messages.error(option->value, "'tolerance' takes a finite number that is not negative");
    } else if (!option->first.file || option->dots.file) {
      messages.error(option->value, "'priority' takes a whole number");
    } else {
      rule.priority = readInteger(option->first, messages).value_or(0);
    }
  }
}

} // namespace graft::sema
