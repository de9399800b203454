#include "compiler/lsp/document.h"

#include "compiler/sema/names.h"

#include <algorithm>
#include <set>

namespace graft::lsp {
namespace {

using syntax::Token;

/// The UTF-16 code units of the character that `byte` starts, or 0 if it starts none.
int unitsFor(unsigned char byte) { return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1; }

bool reaches(const sema::Module& module, const SourceFile& file, std::set<const sema::Module*>& seen) {
  return module.source == &file ||
         (seen.insert(&module).second && std::ranges::any_of(module.imports, [&](const sema::Module* next) {
            return reaches(*next, file, seen);
          }));
}

} // namespace

Position positionOf(const SourceFile& file, uint32_t offset) {
  const unsigned line = file.locate(offset).line;
  Position position{static_cast<int>(line) - 1};
  for (const char* byte = file.line(line).data(); byte < file.text().data() + offset; ++byte)
    position.character += unitsFor(*byte);
  return position;
}

uint32_t offsetOf(const SourceFile& file, Position position) {
  const std::string_view line = file.line(static_cast<unsigned>(std::max(position.line, 0)) + 1);
  size_t length = 0;
  for (int units = 0; length < line.size() && (units < position.character || unitsFor(line[length]) == 0);
       ++length)
    units += unitsFor(line[length]);
  return line.data() + length - file.text().data();
}

Document::Document(const std::string& path, std::string_view text, const sema::LoadOptions& options,
                   sema::Compilation::Overlay overlay)
    : compilation_(options, std::move(overlay)) {
  compilation_.check(path, text);
  messages_ = compilation_.messages.sorted();
  std::ranges::copy_if(module().syntax.tokens, std::back_inserter(tokens_),
                       [](const Token& t) { return t.kind != Token::Kind::Comment; });
}

std::optional<sema::Reference> Document::recordedAt(uint32_t offset) const {
  // Where a name is both an element and the list of them, the list comes later.
  const auto& all = compilation_.references;
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const sema::Reference& r) {
    return r.use.begin <= offset && offset <= r.use.end;
  });
  return found == all.rend() ? std::nullopt : std::optional(*found);
}

syntax::Span Document::domainBefore(size_t at) const {
  size_t first = at - 1;
  while (first >= 2 && tokens_[first - 1].is("."))
    first -= 2;
  return {&source(), tokens_[first].span.begin, tokens_[at - 1].span.end};
}

std::optional<sema::Reference> Document::calleeAt(size_t at) {
  if (tokens_[at].kind != Token::Kind::Name) return std::nullopt;
  syntax::Node name{.kind = syntax::Node::Kind::Name, .span = tokens_[at].span, .word = tokens_[at].span};
  if (at >= 2 && tokens_[at - 1].is("::")) {
    name.domain = domainBefore(at - 1);
    name.span.begin = name.domain.begin;
  }
  const sema::Callee callee = sema::resolveCallee(compilation_, compilation_.root(), name);
  std::optional<sema::Reference> reference = recordedAt(name.word.begin);
  if (reference && callee.op.schema) reference->op = callee.op;
  return reference;
}

std::optional<size_t> Document::bracketAround(size_t at) const {
  for (int depth = 0; at-- > 0;) {
    if (tokens_[at].opensBlock() || tokens_[at].closesBlock() || syntax::startsClause(tokens_, at) ||
        syntax::startsItem(tokens_, at))
      break;
    depth += tokens_[at].closes() - tokens_[at].opens();
    if (depth < 0) return at;
  }
  return std::nullopt;
}

std::optional<sema::Reference> Document::referenceAt(uint32_t offset) {
  if (std::optional<sema::Reference> recorded = recordedAt(offset)) return recorded;

  // The checker skips what has a syntax error, and there only the tokens can tell.
  const auto token = std::ranges::find_if(tokens_, [&](const Token& t) {
    return t.kind == Token::Kind::Name && t.span.begin <= offset && offset <= t.span.end;
  });
  if (token == tokens_.end()) return std::nullopt;
  const size_t at = token - tokens_.begin();
  if (tokens_[at + 1].is("(")) return calleeAt(at);
  const std::optional<size_t> open = tokens_[at + 1].is("=") ? bracketAround(at) : std::nullopt;
  const std::optional<sema::Reference> callee = open > 0 ? calleeAt(*open - 1) : std::nullopt;
  if (!callee || !callee->op.schema) return std::nullopt;
  const std::optional<ParameterIndex> parameter = findParameter(*callee->op.schema, token->text());
  if (!parameter) return std::nullopt;
  return sema::Reference{.use = token->span, .op = callee->op, .parameter = parameter};
}

syntax::Span Document::importOf(const SourceFile& file) const {
  std::set<const sema::Module*> seen;
  for (const sema::Module* imported : module().imports) {
    if (!reaches(*imported, file, seen)) continue;
    const auto isItsImport = [&](const sema::Reference& r) {
      return r.definition == syntax::Span{imported->source};
    };
    return std::ranges::find_if(compilation_.references, isItsImport)->use;
  }
  return {&source()};
}

} // namespace graft::lsp
