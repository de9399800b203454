#include "runtime/match/params.h"

#include "graft/detail/native_call.h"
#include "graft/model.h"
#include "runtime/match/attempt.h"
#include "runtime/match/index.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringRef.h>

#include <charconv>

namespace graft::match {
namespace {

struct Params final : Extension {
  explicit Params(ParamValues values) : values(std::move(values)) {}
  std::unique_ptr<Extension> cloneFor(Model& /*clone*/,
                                      FunctionRef<Value*(const Value&)> /*counterpart*/) const override {
    return std::make_unique<Params>(values);
  }

  ParamValues values;
};

template <class Number>
Datum parseNumber(llvm::StringRef text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? Datum(number) : Datum::unknown();
}

/// Takes a string in quotes off the front of `text`.
std::optional<std::string> takeQuoted(llvm::StringRef& text) {
  std::string contents;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') {
      text = text.substr(at + 1).ltrim();
      return contents;
    }
    const bool isEscape = text[at] == '\\' && at + 1 < text.size();
    const char character = text[isEscape ? ++at : at];
    contents += isEscape && character == 'n' ? '\n' : isEscape && character == 't' ? '\t' : character;
  }
  return std::nullopt;
}

/// Takes one item off the front of `text`. Unless it is in quotes, it reaches up to one of `ends`.
Datum takeItem(Attempt& attempt, llvm::StringRef& text, llvm::StringRef type, llvm::StringRef ends) {
  const bool isQuoted = text.starts_with('"');
  std::optional<std::string> word;
  if (isQuoted) {
    word = takeQuoted(text);
  } else {
    word = text.substr(0, text.find_first_of(ends)).rtrim().str();
    text = text.substr(text.find_first_of(ends));
  }
  if (word && type == "string") return attempt.fromText(*word);
  if (word && type == "dtype") return elementTypeNamed(*word).value_or(ElementType::Undefined);
  if (isQuoted) return Datum::unknown();
  if (type == "bool") return word == "true" || word == "false" ? Datum(word == "true") : Datum::unknown();
  return type == "int" ? parseNumber<int64_t>(*word) : parseNumber<double>(*word);
}

/// Unknown unless `text` is a value of that type. A list needs no brackets.
Datum parse(Attempt& attempt, llvm::StringRef text, llvm::StringRef type) {
  text = text.trim();
  if (!type.consume_front("[")) {
    const Datum item = takeItem(attempt, text, type, "");
    return text.empty() ? item : Datum::unknown();
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.drop_front().drop_back().trim();
  ListBuilder items(attempt);
  for (; !text.empty(); text = text.ltrim()) {
    const Datum item = takeItem(attempt, text, type.drop_back(), ",");
    if (item.isUnknown() || (!text.empty() && !text.consume_front(","))) return Datum::unknown();
    items.add(item);
  }
  return items.finish();
}

Datum valueOf(Attempt& attempt, const Param& param) {
  const ParamValues& values = paramsOf(attempt.model());
  const auto given = values.find(std::string(param.name));
  return parse(attempt, given == values.end() ? param.initial : given->second, param.type);
}

} // namespace

Status checkParamTypes(const RuleSet& set, const ParamValues& values) {
  for (const auto& [name, text] : values) {
    for (const auto& table : set.index().tables) {
      for (const Param& param : table->params) {
        if (param.name != name) continue;
        Model scratch;
        if (Attempt attempt(scratch); parse(attempt, text, param.type).isUnknown())
          return failure("", concat("the param ", quote(name), " is of type ", param.type, ", such as ",
                                    param.initial, ", but is given ", quote(text)));
      }
    }
  }
  return {};
}

Status checkParams(std::span<const RuleSetPtr> sets, const ParamValues& values) {
  std::vector<std::string_view> names;
  for (const RuleSetPtr& set : sets) {
    GRAFT_TRY(checkParamTypes(*set, values));
    for (const auto& table : set->index().tables)
      for (const Param& param : table->params)
        names.push_back(param.name);
  }
  for (const std::string& name : llvm::make_first_range(values))
    if (!llvm::is_contained(names, name))
      return failure("", concat("the rules have no param ", quote(name), didYouMean(name, names)));
  return {};
}

void setParams(Model& model, const ParamValues& values) {
  if (auto* params = model.extension<Params>())
    params->values = values;
  else if (!values.empty())
    model.attach(std::make_unique<Params>(values));
}

const ParamValues& paramsOf(const Model& model) {
  static const ParamValues none;
  const auto* params = model.extension<Params>();
  return params ? params->values : none;
}

Datum builtin::param(Match& match, Datums operands) {
  return valueOf(Attempt::of(match), {operands[0].text(), operands[1].text(), operands[2].text()});
}

Datum paramNamed(Match& match, std::string_view name, std::string_view type) {
  Attempt& attempt = Attempt::of(match);
  for (const Param& param : attempt.table() ? attempt.table()->params : std::span<const Param>())
    if (param.name == name && param.type == type) return valueOf(attempt, param);
  return Datum::unknown();
}

} // namespace graft::match
