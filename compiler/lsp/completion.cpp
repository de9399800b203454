#include "compiler/lsp/completion.h"

#include "compiler/lsp/hover.h"
#include "compiler/sema/arguments.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/options.h"
#include "runtime/schema/documentation.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <set>

namespace graft::lsp {
namespace {

using syntax::Token;
using Kind = Completion::Kind;

bool isWord(const Token& token) {
  return token.kind == Token::Kind::Name || token.kind == Token::Kind::Reserved;
}

bool isInCommentOrString(const Document& document, uint32_t offset) {
  const SourceFile& source = document.source();
  return std::ranges::any_of(document.module().syntax.tokens, [&](const Token& token) {
    if (token.span.begin >= offset) return false;
    if (token.is("\"")) return source.locate(token.span.begin).line == source.locate(offset).line;
    return token.kind == Token::Kind::Comment ? offset <= token.span.end
                                              : token.text().starts_with('"') && offset < token.span.end;
  });
}

class Completer {
public:
  Completer(Document& document, uint32_t offset)
      : document_(document), tokens_(document.tokens()), offset_(offset) {
    while (at_ + 1 < tokens_.size() && tokens_[at_].span.end < offset + !isWord(tokens_[at_]))
      ++at_;
    for (size_t at = 0; at < at_; ++at)
      if (syntax::startsItem(tokens_, at)) item_ = at;
    bracket_ = document.bracketAround(at_);
  }

  std::vector<Completion> run() {
    const bool inBraces =
        std::any_of(&tokens_[item_], &tokens_[at_], [](const Token& t) { return t.opensBlock(); });
    if (at_ == 0 || before().closesBlock() ||
        (!inBraces && !bracket_ && startsLine() && before().endsOperand())) {
      addWords(Kind::Keyword, syntax::itemWords());
    } else if (before().is("::")) {
      addInDomain();
    } else if (before().is(":") && !(bracket_ && tokens_[*bracket_].is("["))) {
      addTypes();
    } else if (bracket_ == item_ + 2 && tokens_[item_].is("rule")) {
      addWords(Kind::Keyword, sema::optionWords(syntax::Item::Kind::Rule, optionName()));
    } else if (bracket_ && tokens_[item_].is("ruleset")) {
      addWords(Kind::Keyword, sema::optionWords(syntax::Item::Kind::Ruleset, optionName()));
    } else if (bracket_ && !inBraces && tokens_[item_].is("target")) {
      addWords(Kind::Keyword, sema::optionWords(syntax::Item::Kind::Target, optionName()));
    } else if (inBraces && tokens_[item_].is("target")) {
      addInTarget();
    } else if (before().opensBlock() && tokens_[item_].is("rule")) {
      addWords(Kind::Keyword, syntax::clauseWords());
    } else if (before().endsOperand() && !(inBraces && !tokens_[item_].is("rule"))) {
      addWords(Kind::Keyword, syntax::reservedWords());
      if (isInSiblingMatch()) add(Kind::Keyword, "group by");
      if (inBraces) add(Kind::Keyword, "assume");
    } else {
      addOperands();
    }
    return std::move(completions_);
  }

private:
  const Token& before() const { return tokens_[at_ - 1]; }
  bool startsLine() const {
    return document_.source().locate(before().span.end).line < document_.source().locate(offset_).line;
  }
  bool isInSiblingMatch() const {
    for (size_t at = at_; !bracket_ && at-- > item_;)
      if (syntax::startsClause(tokens_, at)) return tokens_[at].is("match") && tokens_[at + 1].is("*");
    return false;
  }
  std::string_view optionName() const { return before().is("=") ? tokens_[at_ - 2].text() : ""; }

  void add(Kind kind, std::string_view label, std::string detail = "", std::string_view doc = "") {
    // A definition hides an operator or a built-in.
    const Kind space = kind == Kind::Operator || kind == Kind::Builtin ? Kind::Definition : kind;
    if (offered_.emplace(space, label).second)
      completions_.push_back({kind, std::string(label), std::move(detail), std::string(doc)});
  }

  void addWords(Kind kind, std::span<const std::string_view> words) {
    for (const std::string_view word : words)
      add(kind, word);
  }

  void addTypes() {
    const bool inDeclaration =
        !tokens_[item_].is("rule") && !tokens_[item_].is("pattern") && !tokens_[item_].is("target");
    addWords(Kind::Constant, inDeclaration ? sema::typeNames() : sema::elementTypeNames());
  }

  void addOperands() {
    if (before().is("(") || before().is(",")) addParameters();
    addVariables();
    addDefinitions("");
    addOperators("");
    for (const sema::BuiltinFunction& builtin : sema::builtinFunctions())
      add(Kind::Builtin, builtin.name, concat(builtin.name, builtin.signature), builtin.doc);
    add(Kind::Builtin, "graph", concat("graph", sema::graphForm.signature), sema::graphForm.doc);
    addWords(Kind::Constant, sema::elementTypeNames());
    addWords(Kind::Keyword, syntax::reservedWords());
  }

  void addInTarget() {
    const bool followsLineWord = std::ranges::count(syntax::targetLineWords(), before().text()) != 0;
    if (followsLineWord || !(before().is("{") || before().endsOperand())) return addOperands();
    if (!bracket_) addWords(Kind::Keyword, syntax::targetLineWords());
    if (!before().is("{")) addWords(Kind::Keyword, syntax::reservedWords());
  }

  void addInDomain() {
    if (at_ < 2) return;
    const std::string domain = sema::domainName(document_.domainBefore(at_ - 1));
    if (!domain.empty()) addDefinitions(concat(domain, "::"));
    addOperators(domain);
  }

  void addParameters() {
    const std::optional<sema::Reference> callee =
        bracket_ > 0 && tokens_[*bracket_].is("(") ? document_.calleeAt(*bracket_ - 1) : std::nullopt;
    if (!callee || !callee->op.schema) return;
    // Those that the call already names are not offered again.
    for (size_t at = *bracket_ + 1; at < at_; ++at)
      if (tokens_[at + 1].is("=") && document_.bracketAround(at) == bracket_)
        offered_.emplace(Kind::Parameter, tokens_[at].text());
    const OpSchema& schema = *callee->op.schema;
    for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter)
      add(Kind::Parameter, parameterName(schema, parameter), summarize(callee->op, parameter),
          callee->op.declared ? "" : documentationOf(schema, parameter));
  }

  /// The names so far in this item that are neither called nor a parameter's.
  void addVariables() {
    for (size_t at = item_ + 2; at < at_; ++at) {
      const Token& next = tokens_[at + 1];
      const bool isParameter = next.is("=") && (tokens_[at - 1].is("(") || tokens_[at - 1].is(","));
      const bool isOption = tokens_[item_].is("rule") && document_.bracketAround(at) == item_ + 2;
      if (tokens_[at].kind == Token::Kind::Name && !next.is("(") && !next.is(".") && !next.is("::") &&
          !isParameter && !isOption && !tokens_[at].is("_") && !elementTypeNamed(tokens_[at].text()))
        add(Kind::Variable, tokens_[at].text());
    }
  }

  void addDefinitions(std::string_view prefix) {
    std::vector<const sema::Module*> modules{&document_.module()};
    modules.insert(modules.end(), modules[0]->imports.begin(), modules[0]->imports.end());
    for (const sema::Module* module : modules)
      for (const auto& [name, param] : module->params)
        if (prefix.empty()) add(Kind::Variable, name, std::string(param.item->span.text()), param.item->doc);
    for (const sema::Module* module : modules)
      for (const auto& [name, definition] : module->definitions) {
        const syntax::Item& item = *definition.item;
        // An odd domain keeps its quotes.
        const std::string written =
            concat(item.domain.text(), item.domain.file ? "::" : "", item.name.text());
        if (name.starts_with(prefix))
          add(Kind::Definition, prefix.empty() ? std::string_view(written) : item.name.text(),
              std::string(headOf(item)), item.doc);
      }
  }

  void addOperators(std::string_view domain) {
    for (const OpSchema& schema : allSchemas())
      if (schema.domain == domain &&
          sema::onnxOperator(domain, schema.name, document_.module().opset) == &schema)
        add(Kind::Operator, schema.name, sema::signatureOf({&schema}));
  }

  Document& document_;
  std::span<const Token> tokens_;
  uint32_t offset_;
  /// The word that is being typed, or else the next token; and the start of its item.
  size_t at_ = 0;
  size_t item_ = 0;
  std::optional<size_t> bracket_;
  std::set<std::pair<Kind, std::string>> offered_;
  std::vector<Completion> completions_;
};

} // namespace

std::vector<Completion> complete(Document& document, uint32_t offset) {
  return isInCommentOrString(document, offset) ? std::vector<Completion>()
                                               : Completer(document, offset).run();
}

} // namespace graft::lsp
