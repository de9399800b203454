#include "compiler/emit/code.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace graft::emit {
namespace {

constexpr size_t lineLimit = 110;
constexpr llvm::StringLiteral lineDirective = "#line";

/// Keywords, common macros, and the names that generated code uses without a qualifier.
constexpr std::string_view reservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if"
    " inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public"
    " register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct "
    "switch"
    " template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual "
    "void"
    " volatile wchar_t while xor xor_eq"
    " assert errno i386 linux stderr stdin stdout unix"
    " Alternatives Cuts Datum Datums EitherOrder Lazy ListBuilder Match NamesOutputs Orders Repetition Roots "
    "Shared"
    " GraphClosure InSubgraph closure"
    " arguments builtin findSchema fn graft handedOn infinity int64_t match notANumber op outputCount std ";

/// In capitals and longer than a type variable tends to be, as NULL and EOF are.
bool looksLikeMacro(std::string_view name) {
  return name.size() > 2 && std::ranges::none_of(name, [](char letter) { return llvm::isLower(letter); });
}

/// Where to break `text` so that it fits in `width`: after the last comma that is outside quotes and nested
/// least. 0 if there is none.
size_t breakPoint(std::string_view text, size_t width) {
  size_t best = 0;
  int depth = 0, bestDepth = INT32_MAX;
  bool isQuoted = false;
  for (size_t position = 0; position < text.size() && (position < width || best == 0); ++position) {
    const char character = text[position];
    if (character == '"') isQuoted = !isQuoted;
    if (isQuoted) continue;
    if (text.substr(position, 2) == "//") break;
    depth += character == '(' || character == '{' ? 1 : character == ')' || character == '}' ? -1 : 0;
    // A break near the start would gain little.
    if (character != ',' || (depth > bestDepth && best > width / 3)) continue;
    best = position + 1;
    bestDepth = depth;
  }
  return best;
}

std::string elementTypeLiteral(ElementType type) {
  return concat("ElementType{", static_cast<int>(type), " /* ", nameOf(type), " */}");
}

} // namespace

void Code::line(std::string_view text) {
  for (const llvm::StringRef piece : llvm::split(text, '\n'))
    wrap(piece);
  if (text.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Code::wrap(std::string_view text) {
  const size_t own = std::min(text.find_first_not_of(' '), text.size());
  const size_t first = size_t{2} * depth_ + own;
  text.remove_prefix(own);
  if (text.starts_with(lineDirective)) {
    text_.append(text) += '\n';
    return;
  }
  for (size_t indent = first; !text.empty(); indent = first + 4) {
    const size_t width = lineLimit - std::min(indent, lineLimit / 3);
    const size_t point = text.size() > width ? breakPoint(text, width) : 0;
    const size_t length = point == 0 ? text.size() : point;
    text_.append(indent, ' ').append(text.substr(0, length)) += '\n';
    text = llvm::StringRef(text.substr(length)).ltrim(' ');
  }
}

void Code::comment(std::string_view text, std::string_view marks) {
  for (const llvm::StringRef piece : llvm::split(text, '\n')) {
    std::string spaced = piece.str();
    std::ranges::replace(spaced, '\t', ' ');
    // A backslash at the end would join the next line to the comment.
    const std::string safe = printable(llvm::StringRef(spaced).rtrim(" \\"));
    text_.append(size_t{2} * depth_, ' ').append(marks).append(safe.empty() ? "" : " ").append(safe) += '\n';
  }
}

void Code::open(std::string_view head) {
  line(concat(head, " {"));
  ++depth_;
}

void Code::close(std::string_view suffix) {
  --depth_;
  line(concat("}", suffix));
}

void Code::label(std::string_view text) {
  --depth_;
  line(text);
  ++depth_;
}

void Code::origin(std::string_view path, unsigned line) {
  wrap(concat(std::string_view(lineDirective), ' ', line, ' ', stringLiteral(path)));
}

void Code::origin() { wrap(lineDirective); }

std::string withLineDirectives(std::string_view text, std::string_view name) {
  const std::string ownFile = stringLiteral(name);
  std::string result;
  // Where the next line is, and where the compiler would take it to be.
  unsigned actual = 1, presumed = 1;
  llvm::StringRef presumedFile = ownFile;
  const auto add = [&](std::string_view line) {
    result.append(line) += '\n';
    ++actual;
    ++presumed;
  };
  for (llvm::StringRef line : llvm::split(llvm::StringRef(text).rtrim('\n'), '\n')) {
    if (!line.consume_front(lineDirective)) {
      add(line);
      continue;
    }
    unsigned number = actual + 1;
    const llvm::StringRef file =
        line.consume_front(" ") && !line.consumeInteger(10, number) ? line.ltrim() : llvm::StringRef(ownFile);
    if (file == presumedFile && (number == presumed || file == ownFile)) continue;
    add(concat(std::string_view(lineDirective), ' ', number, file == presumedFile ? "" : " " + file.str()));
    presumed = number;
    presumedFile = file;
  }
  return result;
}

std::string identifierFor(std::string_view text) {
  std::string name;
  for (const char character : text)
    if (llvm::isAlnum(character) || (!name.empty() && name.back() != '_'))
      name += llvm::isAlnum(character) ? character : '_';
  if (name.empty() || llvm::isDigit(name.front())) name.insert(0, "v");
  if (reservedWords.find(concat(" ", name, " ")) != std::string_view::npos || looksLikeMacro(name))
    name += '_';
  return name;
}

std::string Names::take(std::string_view hint) {
  const std::string base = identifierFor(hint);
  std::string name = base;
  for (unsigned number = 2; !taken_.insert(name).second; ++number)
    name = concat(base, llvm::isDigit(base.back()) ? "_" : "", number);
  return name;
}

std::string stringLiteral(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    if (llvm::isPrint(static_cast<char>(byte)) && byte != '"' && byte != '\\' &&
        !(byte == '?' && quoted.back() == '?'))
      quoted += static_cast<char>(byte);
    else
      quoted += concat("\\", byte >> 6, byte >> 3 & 7, byte & 7);
  }
  quoted += '"';
  return text.find('\0') == std::string_view::npos
             ? quoted
             : concat("std::string_view(", quoted, ", ", text.size(), ")");
}

std::string floatLiteral(double number) {
  if (std::isnan(number)) return "notANumber";
  if (std::isinf(number)) return number < 0 ? "-infinity" : "infinity";
  const std::string digits = shortestDigits(number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string enumeratorOf(Op op) { return op == Op::Unknown ? "Op::Unknown" : concat("Op::", nameOf(op)); }

std::string integerLiteral(int64_t number) {
  if (number == INT64_MIN) return "INT64_MIN";
  return number > -INT32_MAX && number < INT32_MAX ? concat(number) : concat("int64_t{", number, "}");
}

std::string datumLiteral(const sema::Literal& literal) {
  if (const auto* number = std::get_if<int64_t>(&literal)) return integerLiteral(*number);
  if (const auto* number = std::get_if<double>(&literal)) return floatLiteral(*number);
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth ? "true" : "false";
  if (const auto* type = std::get_if<ElementType>(&literal)) return elementTypeLiteral(*type);
  if (const auto* text = std::get_if<std::string>(&literal)) return stringLiteral(*text);
  return "Datum::none()";
}

} // namespace graft::emit
