#include "runtime/quant/json.h"

#include "runtime/support/text.h"

#include <llvm/Support/JSON.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace graft::quant {
namespace {

constexpr int maxDepth = 200;

std::optional<std::string> unquote(std::string_view literal) {
  if (literal.find('\\') == std::string_view::npos) return std::string(literal.substr(1, literal.size() - 2));
  auto parsed = llvm::expectedToOptional(llvm::json::parse(literal));
  return parsed ? std::optional(parsed->getAsString()->str()) : std::nullopt;
}

/// Steps over values. Where a step fails, it stops at the fault and problem() says what was expected.
class Scanner {
public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  const char* position() const { return rest_.data(); }
  bool atEnd() const { return rest_.empty(); }
  std::string_view problem() const { return problem_; }

  void skip(std::string_view characters = " \t\r\n") {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  bool value(int depth = 0) {
    if (depth > maxDepth) return fail("less nesting");
    if (take("{")) return container("}", depth);
    if (take("[")) return container("]", depth);
    if (rest_.starts_with('"')) return string();
    if (take("true") || take("false") || take("null")) return true;
    const std::string_view start = rest_;
    if (number()) return true;
    rest_ = start;
    return fail("a value");
  }

private:
  bool fail(std::string_view expected) {
    problem_ = expected;
    return false;
  }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool takeToken(std::string_view token) {
    skip();
    const bool taken = take(token);
    if (taken) skip();
    return taken;
  }

  bool container(std::string_view closer, int depth) {
    const bool isObject = closer == "}";
    skip();
    if (take(closer)) return true;
    do {
      if (isObject && !(string() && (takeToken(":") || fail("':'")))) return false;
      if (!value(depth + 1)) return false;
    } while (takeToken(","));
    return take(closer) || fail(isObject ? "',' or '}'" : "',' or ']'");
  }

  bool string() {
    if (!rest_.starts_with('"')) return fail("a key in double quotes");
    size_t end = 1;
    bool escaped = false;
    for (; end < rest_.size() && rest_[end] != '"' && rest_[end] != '\n'; ++end)
      if (rest_[end] == '\\') {
        escaped = true;
        ++end;
      }
    if (end >= rest_.size() || rest_[end] != '"') return fail("this string to end on its line");
    if (escaped && !unquote(rest_.substr(0, end + 1))) return fail("valid escapes in this string");
    rest_.remove_prefix(end + 1);
    return true;
  }

  bool digits() {
    const char* start = position();
    while (!atEnd() && rest_[0] >= '0' && rest_[0] <= '9')
      rest_.remove_prefix(1);
    return position() != start;
  }

  bool number() {
    take("-");
    if (!digits()) return take("NaN") || take("Infinity");
    if (take(".") && !digits()) return false;
    if (!take("e") && !take("E")) return true;
    if (!take("+")) take("-");
    return digits();
  }

  std::string_view rest_, problem_;
};

} // namespace

Result<Json> Json::parse(const SourceFile& source) {
  const std::string_view text = source.text();
  if (size_t offset = 0; !llvm::json::isUTF8(text, &offset))
    return failure(source.place(offset), "this is not UTF-8 text; save the file as UTF-8");
  Scanner scanner(text);
  scanner.skip();
  const char* start = scanner.position();
  if (!scanner.value())
    return failure(
        source.place(scanner.position() - text.data()),
        concat("invalid JSON: expected ", scanner.problem(), scanner.atEnd() ? ", but the file ends" : ""));
  const Json root(std::string_view(start, scanner.position()));
  scanner.skip();
  if (!scanner.atEnd())
    return failure(source.place(scanner.position() - text.data()), "invalid JSON: text after the end");
  return root;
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
  Scanner scanner(text_.substr(1, text_.size() - 2));
  for (scanner.skip(); !scanner.atEnd(); scanner.skip(" \t\r\n,:")) {
    const char* start = scanner.position();
    scanner.value();
    found.push_back(Json(std::string_view(start, scanner.position())));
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

std::string jsonString(std::string_view text) {
  std::string literal;
  llvm::raw_string_ostream(literal) << llvm::json::Value(
      llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text));
  return literal;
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

std::string JsonObject::joined(std::string_view separator) const {
  return join(members_, separator,
              [](const auto& member) { return concat(jsonString(member.first), ": ", member.second); });
}

std::string JsonObject::str() const { return concat('{', joined(", "), '}'); }

std::string JsonObject::document() const { return concat("{\n  ", joined(",\n  "), "\n}\n"); }

} // namespace graft::quant
