#include "compiler/check/mutations.h"

#include "compiler/check/generate/subject.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::check {
namespace {

bool isWithin(const sema::Span& inner, const sema::Span& outer) {
  return inner.file == outer.file && inner.begin >= outer.begin && inner.end <= outer.end;
}

/// Nothing unless the text is a number: a literal may also stand for a name from a `for` row.
std::optional<std::string> anotherNumber(llvm::StringRef text) {
  const std::string_view mark = text.consume_front("~") ? "~" : "";
  // A flag means the same at 2 as at 1.
  if (int64_t integer = 0; !text.getAsInteger(10, integer))
    return concat(mark, integer == 1 || integer == INT64_MAX ? 0 : integer + 1);
  double real = 0;
  if (text.empty() || llvm::isAlpha(text.back()) || text.getAsDouble(real)) return std::nullopt;
  const std::string digits = concat(real == 0 ? 0.5 : real * 1.5);
  return concat(mark, digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "");
}

bool callsAny(const sema::Expr& expr, std::span<const std::string> names) {
  if (expr.kind == sema::Expr::Kind::Call && llvm::is_contained(names, expr.function->name)) return true;
  return llvm::any_of(expr.children(), [&](const sema::Expr* child) { return callsAny(*child, names); });
}

std::string oneLine(std::string_view text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

} // namespace

std::string Mutation::apply() const {
  const std::string_view text = span.file->text();
  return concat(text.substr(0, span.begin), replacement, text.substr(span.end));
}

std::vector<Mutation> mutationsOf(const sema::Rule& rule, std::span<const std::string> policies) {
  std::vector<Mutation> mutations;
  const auto add = [&](Mutation mutation) {
    const auto isThere = [&](const Mutation& other) { return other.span == mutation.span; };
    const auto isPolicy = [&](const sema::Expr* guard) {
      return isWithin(mutation.span, guard->span) && callsAny(*guard, policies);
    };
    if (isWithin(mutation.span, rule.span) && llvm::none_of(mutations, isThere) &&
        llvm::none_of(rule.guards, isPolicy))
      mutations.push_back(std::move(mutation));
  };
  const auto changeNumber = [&](const sema::Span& span) {
    if (const std::optional<std::string> other = anotherNumber(span.text()))
      add({span, *other, concat("with ", *other, " for ", span.text())});
  };
  for (const sema::Expr* guard : rule.guards)
    add({guard->span, "true", concat("without '", oneLine(guard->span.text()), "'")});
  forEachPattern(rule, [&](const sema::Pattern& pattern) {
    if (pattern.kind == sema::Pattern::Kind::Literal) changeNumber(pattern.span);
  });
  forEachExpression(rule, [&](const sema::Expr& expr) {
    if (expr.kind == sema::Expr::Kind::Literal) changeNumber(expr.span);
  });
  llvm::stable_sort(mutations,
                    [](const Mutation& a, const Mutation& b) { return a.span.begin < b.span.begin; });
  return mutations;
}

} // namespace graft::check
