// JSON as views of its text.
//
// A tree would forget the spelling of numbers and the place of a value, and take far more memory than a 0.6.1
// file, which has an object for each channel. So RapidJSON's streaming reader only finds where each value
// ends.
#pragma once

#include "graft/function_ref.h"
#include "runtime/support/source_file.h"

#include <llvm/Support/JSON.h>

#include <span>
#include <string_view>

namespace graft::quant {

/// One value in a text that has been validated, and that outlives it.
class Json {
public:
  struct Member;

  /// No value. It converts to false, and is of no kind.
  Json() = default;
  static Result<Json> parse(const SourceFile& source);

  explicit operator bool() const { return !text_.empty(); }
  std::string_view text() const { return text_; }

  bool isObject() const { return text_.starts_with('{'); }
  bool isArray() const { return text_.starts_with('['); }
  std::optional<std::string> string() const;
  /// Nothing for NaN and the infinities, which Python writes.
  std::optional<double> number() const;

  /// Empty unless it is an array.
  std::vector<Json> items() const;
  /// In the order of the text. Empty unless it is an object.
  std::vector<Member> members() const;

private:
  explicit Json(std::string_view text) : text_(text) {}
  std::vector<Json> children() const;

  std::string_view text_;
};

struct Json::Member {
  std::string key;
  Json value;
};

/// The last member of that key, or no value.
Json lookup(std::span<const Json::Member> members, std::string_view key);

using JsonWriter = llvm::json::OStream;

/// What `write` writes, with a line for each member and item, or on one line.
std::string jsonDocument(FunctionRef<void(JsonWriter&)> write);
std::string jsonText(FunctionRef<void(JsonWriter&)> write);
/// Writes a member whose `value` is JSON text.
void writeRaw(JsonWriter& json, std::string_view key, std::string_view value);
/// A name may hold any bytes, and JSON only UTF-8.
std::string validUtf8(std::string_view text);
std::string jsonString(std::string_view text);

/// An object to write. It may start as a copy of another, whose order and other members it keeps.
class JsonObject {
public:
  explicit JsonObject(Json original = {});

  bool has(std::string_view key) const;
  /// `value` is JSON text.
  void set(std::string_view key, std::string value);
  void erase(std::string_view key);

  std::string str() const;

private:
  std::vector<std::pair<std::string, std::string>> members_;
};

} // namespace graft::quant
