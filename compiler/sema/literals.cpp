#include "compiler/sema/literals.h"

#include "runtime/support/text.h"

#include <algorithm>
#include <charconv>

namespace graft::sema {
namespace {

using syntax::Messages;
using syntax::Node;
using syntax::Span;

template <class Number>
std::optional<Number> readNumber(std::string_view digits, bool negative, Span span, Messages& messages) {
  const std::string text = concat(negative ? "-" : "", digits);
  Number number{};
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()) return number;
  messages.error(span, concat("this number does not fit in a 64-bit ",
                              std::is_integral_v<Number> ? "integer" : "float"));
  return std::nullopt;
}

bool isNumberToken(const Node& node) { return node.is(Node::Kind::Integer) || node.is(Node::Kind::Float); }

} // namespace

std::optional<int64_t> readInteger(Span digits, Messages& messages) {
  const std::string_view text = digits.text();
  return readNumber<int64_t>(text.substr(text.find_last_not_of("0123456789") + 1), text.starts_with('-'),
                             digits, messages);
}

std::optional<std::string> readString(Span quoted, Messages& messages) {
  static constexpr std::string_view escapes = "\"\\nt";
  static constexpr std::string_view meanings = "\"\\\n\t";
  const std::string_view text = quoted.text();
  std::string result;
  for (uint32_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != '\\') {
      result += text[at];
    } else if (const size_t escape = escapes.find(text[++at]); escape != std::string_view::npos) {
      result += meanings[escape];
    } else {
      messages.error({quoted.file, quoted.begin + at - 1, quoted.begin + at},
                     R"(unknown escape; a string may hold \", \\, \n and \t)");
      return std::nullopt;
    }
  }
  return result;
}

bool isLiteral(const Node& node) {
  if (node.is(Node::Kind::Minus)) return isNumberToken(node[0]);
  if (node.isPlainName()) return elementTypeNamed(node.name()).has_value();
  return isNumberToken(node) || node.is(Node::Kind::String) || node.is(Node::Kind::Bool) ||
         node.is(Node::Kind::None);
}

bool isConstant(const Node& node) {
  return isLiteral(node) || (node.is(Node::Kind::List) && std::ranges::all_of(node.children, isConstant));
}

std::optional<Literal> readLiteral(const Node& node, Messages& messages) {
  const bool negative = node.is(Node::Kind::Minus);
  const Node& token = negative ? node[0] : node;
  switch (token.kind) {
  case Node::Kind::Integer: return readNumber<int64_t>(token.name(), negative, node.span, messages);
  case Node::Kind::Float: return readNumber<double>(token.name(), negative, node.span, messages);
  case Node::Kind::String: return readString(token.word, messages);
  case Node::Kind::Bool: return token.name() == "true";
  case Node::Kind::Name: return *elementTypeNamed(token.name());
  default: return Literal();
  }
}

std::vector<std::string_view> typeNames() {
  return {"int", "float", "bool", "string", "dtype", "dim", "value", "graph"};
}

std::vector<std::string_view> elementTypeNames() {
  std::vector<std::string_view> names;
  for (int type = 1; type < elementTypeCount; ++type)
    names.push_back(nameOf(ElementType{type}));
  return names;
}

std::string suggestElementType(std::string_view typed) {
  static constexpr std::pair<std::string_view, std::string_view> aliases[] = {
      {"float32", "float"}, {"f32", "float"},    {"fp32", "float"},  {"float64", "double"},
      {"f64", "double"},    {"half", "float16"}, {"f16", "float16"}, {"fp16", "float16"},
      {"bf16", "bfloat16"}, {"int", "int64"},    {"long", "int64"},  {"i64", "int64"},
      {"i32", "int32"},     {"boolean", "bool"}, {"str", "string"}};
  for (const auto& [alias, name] : aliases)
    if (typed == alias) return concat("; did you mean ", quote(name), '?');
  return didYouMean(typed, elementTypeNames());
}

} // namespace graft::sema
