#include "runtime/io/text_reader.h"

#include "runtime/io/limits.h"
#include "runtime/io/wire.h"
#include "runtime/onnx/libonnx.h"
#include "runtime/support/source_file.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::io {
namespace {

constexpr std::string_view openingQuote = "\u201c", closingQuote = "\u201d";

/// What editors and word processors put in place of plain characters. Strings keep theirs.
constexpr std::pair<std::string_view, std::string_view> lookalikes[] = {
    {"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}, {"\u202f", " "}, {"\u2212", "-"}};

Status errorAt(std::string text, size_t offset, std::string_view name, std::string message) {
  // An error at the end belongs after the last thing written, not on a blank line below it.
  if (offset >= text.size()) offset = text.find_last_not_of(" \t\n") + 1;
  // The carriage returns that are left are escaped bytes of strings, and end no line.
  std::ranges::replace(text, '\r', ' ');
  const SourceFile source(std::string(name), text);
  offset = std::min(offset, source.text().size());
  return Diagnostic{Severity::Error, source.place(offset), std::move(message),
                    source.excerpt(offset, offset)};
}

/// Prepares text for libonnx's parser, which knows only plain ASCII outside strings, stops at a zero byte,
/// and recurses without a limit.
class Normalizer {
public:
  explicit Normalizer(std::string_view text) : rest_(text) { plain_.reserve(text.size()); }

  Result<std::string> run(std::string_view name) && {
    while (!rest_.empty()) {
      if (const std::string problem = step(); !problem.empty()) {
        const size_t offset = plain_.size();
        return errorAt(plain_.append(rest_), offset, name, problem);
      }
    }
    if (state_ == State::String || state_ == State::CurlyString)
      return errorAt(plain_, stringStart_, name, "this string is never closed");
    return std::move(plain_);
  }

private:
  enum class State : uint8_t { Code, Comment, String, CurlyString };

  bool replace(std::string_view from, std::string_view to) {
    if (!rest_.starts_with(from)) return false;
    rest_.remove_prefix(from.size());
    plain_ += to;
    return true;
  }

  void copy() {
    plain_ += rest_.front();
    rest_.remove_prefix(1);
  }

  /// Each step returns a problem, or "".
  std::string step() {
    if (rest_.front() == '\0')
      return "text cannot hold a zero byte; a binary model needs a name that ends in '.onnx'";
    if (replace("\r\n", "\n") || replace("\r", "\n") || replace("\n", "\n")) {
      if (state_ == State::Comment) state_ = State::Code;
      return {};
    }
    if (state_ == State::Code) return stepInCode();
    if (state_ == State::Comment)
      copy();
    else
      stepInString();
    return {};
  }

  std::string stepInCode() {
    const char next = rest_.front();
    if (next == '"' || (next & 0x80) != 0) {
      stringStart_ = plain_.size();
      if (replace("\"", "\""))
        state_ = State::String;
      else if (replace(openingQuote, "\"") || replace(closingQuote, "\""))
        state_ = State::CurlyString;
      else if (std::none_of(std::begin(lookalikes), std::end(lookalikes),
                            [&](const auto& pair) { return replace(pair.first, pair.second); }))
        return "a name with characters outside ASCII must be in double quotes";
      return {};
    }
    if (next < ' ' && !llvm::isSpace(next)) return concat("unexpected control character ", quote({&next, 1}));
    if (next == '#') state_ = State::Comment;
    // The parser would read such a list and keep nothing of it.
    if (next == '{' && open_.ends_with('[')) return "a list in text cannot hold tensors or graphs";
    if (next == '(' || next == '{' || next == '[') open_ += next;
    if ((next == ')' || next == '}' || next == ']') && !open_.empty()) open_.pop_back();
    if (next == '<') ++angles_;
    if (next == '>' && !plain_.ends_with('=') && angles_ > 0) --angles_;
    // Graphs may hold types, and each is allowed its own depth.
    if (std::max(open_.size(), angles_) > 2 * maxNesting + 8)
      return concat("this is nested more than ", maxNesting, " deep");
    copy();
    return {};
  }

  void stepInString() {
    if (replace("\"", "\"") ||
        (state_ == State::CurlyString && (replace(closingQuote, "\"") || replace(openingQuote, "\"")))) {
      state_ = State::Code;
      return;
    }
    if (rest_.size() > 1 && rest_[0] == '\\' && rest_[1] != '\0') copy();
    copy();
  }

  std::string_view rest_;
  std::string plain_;
  State state_ = State::Code;
  size_t stringStart_ = 0;
  /// The brackets that are open, outermost first.
  std::string open_;
  size_t angles_ = 0;
};

/// libonnx's message, in the style of ours.
std::string reworded(std::string message) {
  constexpr std::string_view expected = "Expected character ";
  if (message.starts_with(expected)) return concat("expected '", message[expected.size()], '\'');
  if (message == "Identifier expected but not found.") return "expected a name";
  if (message == "Integer value expected, but not found.") return "expected an integer";
  if (message == "String value expected, but not found.") return "expected a string in double quotes";
  if (message == "Internal error") return "expected a value";
  if (message.starts_with("Mismatch between data type and value"))
    return "the number before this is out of range";
  if (message.ends_with('.') || message.ends_with('!')) message.pop_back();
  message[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(message[0])));
  return message;
}

} // namespace

Result<Bytes> encodeText(std::string_view text, std::string_view name) {
  GRAFT_ASSIGN(const std::string plain, Normalizer(decodeText(text)).run(name));
  if (plain.find_first_not_of(" \t\n") == std::string::npos)
    return failure(std::string(name), "not an ONNX model: it is empty");

  GRAFT_ASSIGN(libonnx::ParsedText parsed, libonnx::parseText(plain));
  if (!parsed.error.empty())
    return errorAt(plain, parsed.errorOffset, name, reworded(std::move(parsed.error)));
  const auto model = std::make_shared<const std::string>(std::move(parsed.model));
  return Bytes(asBytes(*model), model);
}

} // namespace graft::io
