#include "runtime/quant/json.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

namespace graft::quant {
namespace {

constexpr int maxDepth = 200;

std::optional<std::string> unquote(std::string_view literal) {
  if (literal.find('\\') == std::string_view::npos) return std::string(literal.substr(1, literal.size() - 2));
  auto parsed = llvm::expectedToOptional(llvm::json::parse(literal));
  return parsed ? std::optional(parsed->getAsString()->str()) : std::nullopt;
}

/// Python writes NaN and Infinity. Numbers are converted only when they are asked for.
constexpr unsigned syntax = rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;

/// Keeps nothing, and stops the reader where values are nested too deeply.
struct DepthLimit : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, DepthLimit> {
  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): RapidJSON's
  // names.
  bool StartArray() { return ++depth <= maxDepth; }
  bool StartObject() { return StartArray(); }
  bool EndArray(rapidjson::SizeType /*count*/) { return --depth >= 0; }
  bool EndObject(rapidjson::SizeType count) { return EndArray(count); }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

  int depth = 0;
};

} // namespace

Result<Json> Json::parse(const SourceFile& source) {
  const llvm::StringRef text = source.text();
  const auto invalid = [&](size_t offset, llvm::StringRef cause) {
    return failure(source.place(offset), "invalid JSON: " + cause.rtrim('.').lower());
  };
  if (size_t offset = 0; !llvm::json::isUTF8(text, &offset))
    return failure(source.place(offset), "this is not UTF-8 text; save the file as UTF-8");
  rapidjson::MemoryStream stream(text.data(), text.size());
  DepthLimit limit;
  if (const rapidjson::ParseResult result = rapidjson::Reader().Parse<syntax>(stream, limit); !result)
    return invalid(result.Offset(),
                   limit.depth > maxDepth ? "nested too deeply" : GetParseError_En(result.Code()));
  if (stream.Tell() != text.size()) return invalid(stream.Tell(), "a zero byte");
  return Json(text.trim());
}

std::optional<std::string> Json::string() const {
  return text_.starts_with('"') ? unquote(text_) : std::nullopt;
}

std::optional<double> Json::number() const {
  double number = 0;
  const auto outcome = std::from_chars(text_.data(), text_.data() + text_.size(), number);
  return outcome.ec == std::errc() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::vector<Json> Json::children() const {
  std::vector<Json> found;
  rapidjson::Reader reader;
  DepthLimit limit;
  for (llvm::StringRef rest = text_.substr(1, text_.size() - 2); !(rest = rest.ltrim(" \t\n,:")).empty();) {
    rapidjson::MemoryStream stream(rest.data(), rest.size());
    reader.Parse<syntax | rapidjson::kParseStopWhenDoneFlag>(stream, limit);
    found.push_back(Json(rest.take_front(stream.Tell())));
    rest = rest.drop_front(stream.Tell());
  }
  return found;
}

std::vector<Json> Json::items() const { return isArray() ? children() : std::vector<Json>(); }

std::vector<Json::Member> Json::members() const {
  if (!isObject()) return {};
  const std::vector<Json> parts = children();
  std::vector<Member> found;
  found.reserve(parts.size() / 2);
  for (size_t i = 0; i < parts.size(); i += 2)
    found.push_back({parts[i].string().value_or(""), parts[i + 1]});
  return found;
}

Json lookup(std::span<const Json::Member> members, std::string_view key) {
  const auto found = std::find_if(members.rbegin(), members.rend(),
                                  [&](const Json::Member& member) { return member.key == key; });
  return found == members.rend() ? Json() : found->value;
}

std::string jsonDocument(FunctionRef<void(JsonWriter&)> write) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  JsonWriter json(stream, 2);
  write(json);
  return text + '\n';
}

std::string jsonText(FunctionRef<void(JsonWriter&)> write) {
  // The writer's own one-line form has no spaces. No string holds a line break.
  const std::string lines = jsonDocument(write);
  std::string text;
  for (const llvm::StringRef line : llvm::split(lines, '\n'))
    text.append(line.ltrim()).append(line.ends_with(",") ? " " : "");
  return text;
}

void writeRaw(JsonWriter& json, std::string_view key, std::string_view value) {
  json.attributeBegin(validUtf8(key));
  json.rawValue(value);
  json.attributeEnd();
}

std::string validUtf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

std::string jsonString(std::string_view text) {
  return jsonText([&](JsonWriter& json) { json.value(validUtf8(text)); });
}

JsonObject::JsonObject(Json original) {
  for (const auto& [key, value] : original.members())
    set(key, std::string(value.text()));
}

bool JsonObject::has(std::string_view key) const {
  return std::ranges::any_of(members_, [&](const auto& member) { return member.first == key; });
}

void JsonObject::set(std::string_view key, std::string value) {
  const auto found = std::ranges::find_if(members_, [&](const auto& member) { return member.first == key; });
  if (found == members_.end())
    members_.emplace_back(key, std::move(value));
  else
    found->second = std::move(value);
}

void JsonObject::erase(std::string_view key) {
  std::erase_if(members_, [&](const auto& member) { return member.first == key; });
}

std::string JsonObject::str() const {
  return jsonText([&](JsonWriter& json) {
    json.object([&] {
      for (const auto& [key, value] : members_)
        writeRaw(json, key, value);
    });
  });
}

} // namespace graft::quant
