#include "runtime/pass/pipeline_parser.h"

#include "graft/pipeline.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::pipeline_syntax {
namespace {

constexpr std::string_view repeatKeyword = "repeat";
constexpr unsigned maxNesting = 16;

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '-' || c == '_' || c == '.'; }

class Parser {
public:
  Parser(std::string_view text, const PassRegistry& registry)
      : text_(text), rest_(text), registry_(registry) {}

  Result<std::vector<PassPtr>> parseAll() {
    GRAFT_ASSIGN(std::vector<PassPtr> passes, parseList(0));
    if (!rest_.empty()) return expected("',' between passes");
    return passes;
  }

private:
  Result<std::vector<PassPtr>> parseList(unsigned nesting) {
    std::vector<PassPtr> passes;
    do {
      GRAFT_ASSIGN(PassPtr pass, parseItem(nesting));
      passes.push_back(std::move(pass));
    } while (consume(","));
    return passes;
  }

  Result<PassPtr> parseItem(unsigned nesting) {
    rest_ = rest_.ltrim();
    const std::string_view name = rest_.take_while(isNameCharacter);
    if (name.empty()) return expected("the name of a pass");
    rest_ = rest_.drop_front(name.size());

    std::string_view options;
    if (consume("{")) {
      options = rest_.take_until([](char c) { return c == '}'; });
      rest_ = rest_.drop_front(options.size());
      if (!consume("}")) return expected("'}' after the options");
    }
    return name == repeatKeyword ? parseRepetition(options, nesting) : registry_.create(name, options);
  }

  Result<PassPtr> parseRepetition(std::string_view optionText, unsigned nesting) {
    const OptionInfo declared[] = {{"steps", OptionInfo::Kind::Count, concat(RepeatOptions{}.maxSteps)},
                                   {"stop-early", OptionInfo::Kind::Flag, "true"}};
    const Result<PassOptions> options = PassOptions::parse(declared, optionText);
    if (!options) return options.status().within(quote(repeatKeyword));
    if (nesting == maxNesting) return expected(concat("at most ", maxNesting, " levels of 'repeat'"));
    if (!consume("(")) return expected("'(' and the passes to repeat");
    GRAFT_ASSIGN(std::vector<PassPtr> passes, parseList(nesting + 1));
    if (!consume(")")) return expected("')' after the passes to repeat");
    return repeat(std::move(passes),
                  {static_cast<size_t>(options->integer("steps")), options->flag("stop-early")});
  }

  bool consume(llvm::StringRef token) {
    rest_ = rest_.ltrim();
    return rest_.consume_front(token);
  }

  Status expected(std::string_view what) const {
    const std::string indent(printable(text_.substr(0, text_.size() - rest_.size())).size(), ' ');
    return Diagnostic{.message = concat("expected ", what),
                      .excerpt = concat(printable(text_), '\n', indent, "^\n")};
  }

  std::string_view text_;
  llvm::StringRef rest_;
  const PassRegistry& registry_;
};

} // namespace

bool isPassName(std::string_view name) {
  return !name.empty() && name != repeatKeyword && std::ranges::all_of(name, isNameCharacter);
}

Result<std::vector<PassPtr>> parse(std::string_view text, const PassRegistry& registry) {
  return Parser(text, registry).parseAll();
}

} // namespace graft::pipeline_syntax
